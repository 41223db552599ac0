# DDPG on Strömbom's sheep. The way takes hundreds of ticks, so the episodes are longer.
scenario: strombom
task: {horizon: 1500}
training:
  steps: 1_000_000
  episode_time: 400
  discount: 0.99
  evaluation_interval: 250_000
  evaluation_episodes: 32
