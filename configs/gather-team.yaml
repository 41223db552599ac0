# One network that every dog runs on its own view, trained on at most 5 dogs and 25 sheep.
scenario: gather
task: {horizon: 80}
training:
  algorithm: es
  steps: 16_000_000
  episode_time: 35
  evaluation_interval: 16_000_000
  evaluation_episodes: 200
  variants:
    - {dogs.count: 2, flock.size: 5}
    - {dogs.count: 5, flock.size: 25}
