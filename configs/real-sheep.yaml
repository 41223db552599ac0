# DDPG on the fitted sheep: the run whose best policy is shipped as `ddpg-real-sheep`.
scenario: real-sheep

training:
  seed: 0
  steps: 600_000
  episode_time: 50
  evaluation_interval: 100_000
