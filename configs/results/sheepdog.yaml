title: One network in every scenario
place: 2
about: |
  [`sheepdog`](sheepdog.md) with no further training. It has never met the flocks of `real-sheep` and
  `strombom`. Its score on `random` is under [Driving a flock](#driving-a-flock).

  It fails in three ways. [This replay](images/sheepdog-failures.html) shows a failure in `maze`, in `shed`
  and in `defend`.

  - It presses the flock against a wall that lies across the straight way, and does not back out. That
    loses most of `pen`, whose gate it seldom finds, and the larger mazes.
  - In `defend`, a group slips in while the dogs are busy elsewhere. There it does worse than `reflex`.
  - In `shed`, with many marked sheep, it parts the flock too slowly.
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
