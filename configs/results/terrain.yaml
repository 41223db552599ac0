title: Several dogs, terrain and a moving target
place: 20
about: |
  `ddpg` has met only 30 sheep on an empty plane. It cannot see walls, but it heads along the route.
  In `three-dogs` the horizon is 400, so success needs delivery by 200. That scenario's starts differ
  only in how the sheep lie in their disc, so its policy has learned one approach. In `waypoints` the
  target walks faster than `heuristic` drives a flock.
metrics: [success, delivery_time, hold_error, effort]
benchmarks:
  - {scenario: three-dogs, policies: [heuristic, tuned, collect-and-drive, ddpg-three-dogs]}
  - scenario: obstacles
    policies: [heuristic, collect-and-drive, pathfinder, ddpg, ddpg-obstacles]
  - {scenario: pen, policies: [heuristic, collect-and-drive, pathfinder, ddpg, ddpg-pen]}
  - {scenario: waypoints, policies: [heuristic, tuned, collect-and-drive, ddpg]}
