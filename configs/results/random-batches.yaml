title: Planning on random batches
place: 73
about: |
  Episodes of `mpc` to t = 120, with and without [random batches](planning.md#large-flocks). So few starts
  cannot tell a loss of one control period from none.
commands:
  - python scripts/random_batch.py --sheep 200 --episodes 5
  - python scripts/random_batch.py --sheep 1000 --episodes 1
