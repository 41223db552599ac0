title: Other flocks and uncertain physics
place: 30
about: |
  The rules keep their settings for the default flock, and `ddpg` has met no other. `ddpg-robust` was
  trained on 10, 30, 60 and 100 sheep, with the dog's strength and the sheep's friction drawn at each
  reset. The last two cases on `random` change three parameters by a quarter, against the dog and then
  in its favour.
metrics: [success, delivery_time, hold_error, effort]
benchmarks:
  - scenario: boid-sheep
    policies: [heuristic, tuned, collect-and-drive, ddpg, ddpg-boid-sheep]
  - {scenario: cucker-smale-dog, policies: [heuristic, tuned, collect-and-drive, ddpg]}
  - {scenario: panic, policies: [heuristic, tuned, collect-and-drive, ddpg]}
  - {scenario: random, policies: &three [heuristic, ddpg, ddpg-robust], settings: {flock.size: 10}}
  - {scenario: random, policies: *three, settings: {flock.size: 100}}
  - scenario: random
    policies: *three
    settings: {dogs.repulsion_strength: 3.75, dogs.max_acceleration: 90, flock.friction: 0.5625}
  - scenario: random
    policies: *three
    settings: {dogs.repulsion_strength: 6.25, dogs.max_acceleration: 150, flock.friction: 0.3375}
