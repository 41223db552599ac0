title: One network in every scenario
place: 2
about: |
  [`sheepdog`](sheepdog.md) with no further training. It has never met the flocks of `real-sheep` and
  `strombom`. Its score on `random` is under [Driving a flock](#driving-a-flock).

  This is where it fails. [A replay](images/sheepdog-failures.html) shows the first three.

  - In `maze`, it presses the flock into a dead end, and does not back out.
  - In `search`, its spiral finds a far flock too late.
  - In `shed`, it parts the flock too slowly.
  - In `real-sheep`, it stands behind the flock, too far off for these sheep to move.
    [Fine-tuning](sheepdog.md#fine-tuning) mends that.
  - In `pen`, a dog that starts inside may not find the way out.
compact: true
benchmarks:
  - {scenario: wrong-side, policies: &dog [sheepdog], episodes: 100}
  - {scenario: scattered, policies: *dog, episodes: 100}
  - {scenario: slow-dog, policies: *dog, episodes: 100}
  - {scenario: stubborn, policies: *dog, episodes: 100}
  - {scenario: boid-sheep, policies: *dog, episodes: 100}
  - {scenario: cucker-smale-dog, policies: *dog, episodes: 100}
  - {scenario: panic, policies: *dog, episodes: 40}
  - {scenario: three-dogs, policies: *dog, episodes: 40}
  - {scenario: obstacles, policies: *dog, episodes: 100}
  - {scenario: pen, policies: *dog, episodes: 1000}
  - {scenario: gather, policies: *dog, episodes: 40}
  - {scenario: real-sheep, policies: *dog, episodes: 100}
  - {scenario: strombom, policies: *dog, episodes: 40}
