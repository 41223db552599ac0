title: Gathering
place: 40
about: |
  [gathering.md](gathering.md) describes the task. `gather-team` is one network for every team. In the authors' program, the published learned driver has median times of 20,
  42.5 and 62 at the first three sizes. The later sizes range from too few dogs to too many.
  `gather-team-blind` is that network, trained further with limited sight. A failure counts as the horizon, 600.
benchmarks:
  - scenario: gather
    policies: &both [farthest-first, gather-team]
    episodes: 1000
    settings: {dogs.count: 2, flock.size: 5}
  - {scenario: gather, policies: *both, episodes: 1000}
  - {scenario: gather, policies: *both, episodes: 300, settings: {dogs.count: 10, flock.size: 100}}
  - {scenario: gather, policies: *both, episodes: 100, settings: {dogs.count: 1, flock.size: 4}}
  - {scenario: gather, policies: *both, episodes: 40, settings: {dogs.count: 3, flock.size: 25}}
  - {scenario: gather, policies: *both, episodes: 20, settings: {dogs.count: 20, flock.size: 400}}
  - {scenario: gather, policies: *both, episodes: 20, settings: {dogs.count: 40, flock.size: 400}}
  - {scenario: gather, policies: *both, episodes: 40, settings: {dogs.count: 20, flock.size: 25}}
  - {scenario: gather, policies: *both, episodes: 40, settings: {dogs.count: 40, flock.size: 4}}
  - {scenario: gather-blind, policies: [farthest-first, gather-team, gather-team-blind]}
