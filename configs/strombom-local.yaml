# As strombom.yaml, where each of 100 sheep heeds only 20 others, and the flock splits.
scenario: strombom
flock: {size: 100, neighbours: 20}
task: {horizon: 1500}
training:
  steps: 400_000
  episode_time: 600
  discount: 0.99
  evaluation_interval: 400_000
  evaluation_episodes: 16
