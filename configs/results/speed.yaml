title: Speed and memory
place: 80
about: |
  [performance.md](performance.md) explains how these are measured.
commands:
  - herding speed --rounds 9 --training-steps 0
