title: Stubborn sheep and limited sensing
place: 44
about: |
  `ddpg` has met neither. `ddpg-stubborn` and `ddpg-limited-sensing` were each trained on their case.
metrics: [success, delivery_time, hold_error, effort]
benchmarks:
  - {scenario: stubborn, policies: [heuristic, tuned, collect-and-drive, ddpg, ddpg-stubborn]}
  - scenario: random
    policies: [heuristic, tuned, collect-and-drive, ddpg, ddpg-limited-sensing]
    settings: {sensing.sight: 120, sensing.noise: 5, sensing.delay: 1}
