title: The classic shepherd
place: 42
about: |
  `strombom` is [Strömbom's shepherd](gathering.md#the-classic-shepherd). With 20 neighbours
  among 100 sheep, the flock splits. Success needs the flock together at the target. The paper's own
  criterion asks only that its centre get there. `ddpg-strombom` was trained on the first case, and `ddpg-strombom-local` on the second.
metrics: [success, centre_delivered, delivery_time, farthest_sheep]
benchmarks:
  - {scenario: strombom, policies: &all [strombom, ddpg-strombom, ddpg-strombom-local]}
  - scenario: strombom
    policies: *all
    episodes: 20
    settings: {flock.size: 100, flock.neighbours: 20}
