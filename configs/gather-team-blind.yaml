# gather-team, trained further for dogs that see only 10 far. The small flock teaches them to search.
scenario: gather-blind
task: {horizon: 150}
training:
  algorithm: es
  init: gather-team
  steps: 6_000_000
  episode_time: 45
  evaluation_interval: 12_000_000
  evaluation_episodes: 100
  variants:
    - {dogs.count: 3, flock.size: 6}
    - {dogs.count: 5, flock.size: 25}
