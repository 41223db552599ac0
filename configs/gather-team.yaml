# One network that every dog runs on its own view, trained on at most 5 dogs and 25 sheep.
scenario: gather
task: {horizon: 80}
reward: {strays: 2, unfinished: 0.5}
training:
  algorithm: es
  steps: 15360000
  episode_time: 20
  learning_rate: 0.05
  exploration: 0.06
  evaluation_interval: 7680000
  evaluation_episodes: 64
  # Short episodes reach the hard part, the last few sheep, only if some start near the goal.
  variants:
    - {dogs.count: 2, flock.size: 5}
    - {dogs.count: 5, flock.size: 10}
    - {dogs.count: 5, flock.size: 25, task.start_distance: [2, 16]}
    - {dogs.count: 3, flock.size: 25, task.start_distance: [2, 16]}
