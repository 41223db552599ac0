title: The suite
place: 0
about: |
  The share of each family's 100 test levels that a policy solves. [suite.md](suite.md) explains the
  families. `reflex` is the baseline, [`sheepdog`](sheepdog.md) is the network to beat, and
  `witness` shows that the levels can be solved.
commands:
  - herding suite --policies reflex sheepdog witness idle random chase --out out/suite
