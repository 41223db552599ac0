title: Driving a flock
place: 10
about: |
  `ddpg`, `td3`, `sac` and `ppo` were trained on `random` alone. `ddpg-centre` and `ddpg-thesis` see only
  the dog and the flock's centre.
metrics: [success, delivery_time, hold_error, effort]
benchmarks:
  - scenario: random
    episodes: 1000
    policies:
      [heuristic, tuned, collect-and-drive, idle, random, ddpg, ddpg-centre, ddpg-general, td3, sac,
       ppo, ddpg-thesis, sheepdog]
  - {scenario: wrong-side, episodes: 1000, policies: &few [heuristic, tuned, ddpg, ddpg-general]}
  - {scenario: scattered, episodes: 1000, policies: *few}
  - scenario: slow-dog
    episodes: 1000
    policies: [heuristic, tuned, ddpg, ddpg-slow-dog, ddpg-general]
