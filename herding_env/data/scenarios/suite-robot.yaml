# Drive a flock with two unicycles, which are slow, late and unsure of what they see.
dogs: {model: unicycle, count: 2, max_speed: 3, max_turn_rate: 0.3}
task: {observation: entities, horizon: 240, hold_time: 50}
sensing: {rays: 16, listed_dogs: 3, delay: 4, noise: 8}
easiest:
  dogs: {max_speed: 10, max_turn_rate: 1.5}
  sensing: {delay: 0, noise: 0}
engine: {timestep: 0.2}
