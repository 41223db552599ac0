# Bring separate groups, which cohere only locally, to the target as one.
flock: {model: boids, size: 40, noise: 0.8, friction: 0.12}
task: {observation: entities, horizon: 270, hold_time: 50, pen_radius: 60}
start: {groups: 5, group_distance: [250, 320]}
sensing: {rays: 16, listed_dogs: 3}
easiest:
  flock: {noise: 0.3, friction: 0.25}
  start: {groups: 2}
engine: {timestep: 0.2}
