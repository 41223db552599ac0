# Three dogs keep every sheep out of a zone that attracts them.
flock: {model: boids, size: 40, noise: 0.2, lure: 0.73}
dogs: {count: 3, max_acceleration: 50, repulsion_range: 35}
task: {kind: defend, horizon: 500, sides: 8}
sensing: {rays: 16, listed_dogs: 3}
easiest:
  flock: {size: 20}
  task: {sides: 3}
engine: {timestep: 0.2}
