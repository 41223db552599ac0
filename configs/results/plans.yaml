title: Distance from the best plan
place: 71
about: |
  Each policy's delivery time is divided, start by start, by that of the best [plan](planning.md) found.
  A plan knows every sheep and serves one start, while a network sees a summary and serves all.
commands:
  - herding plan --episodes 20 --compare mpc ddpg-general ddpg tuned heuristic --out out/ratios
