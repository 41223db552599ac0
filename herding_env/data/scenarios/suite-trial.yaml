# Take five sheep through three gates in order, and then pen them.
flock: {model: boids, size: 5, noise: 0.9, cohesion: 0.03}
dogs: {repulsion_strength: 12}
task: {kind: trial, horizon: 320}
start: {radius: 20, dog_bearing: [-60, 60]}
sensing: {rays: 16, listed_dogs: 3}
terrain: {layout: course, gap: 20, clearance: 5}
easiest:
  flock: {noise: 0.1, cohesion: 0.06}
  dogs: {repulsion_strength: 5}
  terrain: {gap: 28}
engine: {timestep: 0.2}
