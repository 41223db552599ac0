title: Every policy in every scenario
place: 1
about: |
  How many starts each shipped policy solves, in each scenario that has a dog. An empty cell means
  that it cannot run there, and † that it is privileged: it reads the true state, or another observation
  than the scenario's. So few starts show only what is
  roughly solved: 10 of 10 has an interval from 69 to 100 %. A `suite-` scenario draws a difficulty
  for each start.
matrix:
  starts: 10
  fewer: {mpc: 1, falcon: 2, predator: 2, netlogo-hawk: 2}
  variants: {witness: "witness:tries=1"}
