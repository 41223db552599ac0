# 14 sheep and a border collie, in metres and seconds. `herding fit` wrote these values from 18
# drives that Jadhav and others (2024) recorded, which determine none of them to within 15 %.
flock:
  model: flight-zone
  size: 14
  friction: 0.352
  noise: 0.766
  alignment: 1.19
  cohesion: 0.212
  separation_distance: 0.511
  anticipation: 7.37
# The dog's top speed is 3.8, which the real one stayed below for 99 % of the time.
dogs: {friction: 2, max_acceleration: 7.6, repulsion_strength: 0.587}
task: {horizon: 110, hold_time: 8, target_radius: 3.9, pen_radius: 5.9}
start: {flock_distance: [20, 39], radius: 1.8, spacing: 0.48, dog_distance: [9.8, 15]}
scale: {length: 9.8, dog_speed: 3.8, sheep_speed: 1.3}
engine: {control_period: 0.2}
