title: Sheep fitted to real sheep
place: 60
about: |
  Times are in seconds and lengths in metres. The heuristic's second settings are those that
  `herding tune` finds here. `ddpg` has met only the article's sheep. No policy has met real ones:
  see [real-sheep.md](real-sheep.md#what-this-does-not-show).
metrics: [success, delivery_time, hold_error, effort]
benchmarks:
  - scenario: real-sheep
    policies: [heuristic, "heuristic:gain=3.43,standoff=20.3,fade=9.4", ddpg, ddpg-real-sheep]
    episodes: 500
