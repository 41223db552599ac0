# Drive a flock whose model and parameters the dog is not told.
flock: {model: mixed, size: 100, noise: 0.1, coupling: 4, beta: 0.1}
dogs: {repulsion_range: 35}
task: {observation: entities, horizon: 280, hold_time: 50, pen_radius: 80}
sensing: {rays: 16, listed_dogs: 3}
variation: {share: 0.2, wariness: 0.1}
randomise:
  flock:
    friction: [0.3, 0.6]
    rest_distance: [25, 40]
    sight: [35, 55]
    cohesion: [0.02, 0.05]
    alignment: [0.2, 0.5]
    coupling: [3, 5]
easiest:
  flock: {size: 5}
  dogs: {repulsion_range: 50}
  variation: {wariness: 1}
start: {flock_distance: [200, 250]}
engine: {timestep: 0.2}
