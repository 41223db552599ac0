# Five seeds of two algorithms, beside the heuristic. docs/paper.md makes a table and curves of it.
scenario: random
training:
  steps: 100_000
  evaluation_interval: 10_000
sweep:
  title: DDPG and TD3
  policies: [train, heuristic]
  seeds: [0, 1, 2, 3, 4]
  episodes: 200
  grid:
    training.algorithm: [ddpg, td3]
  metrics: [success, delivery_time, hold_error]
