# Two dogs take the marked sheep to one goal, and the rest to another.
flock: {model: boids, size: 24, noise: 0.1, sight: 60, separation_distance: 30, cohesion: 0.12, alignment: 0.1}
dogs: {count: 2, repulsion_range: 20}
task: {kind: shed, horizon: 212, marked: 0.34}
start: {flock_distance: [120, 160]}
sensing: {rays: 16, listed_dogs: 3}
easiest:
  flock: {cohesion: 0.08}
  task: {marked: 0}
engine: {timestep: 0.2}
