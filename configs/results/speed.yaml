title: Speed and memory
place: 80
about: |
  [performance.md](performance.md) explains how these are measured. The other checkout is the first
  release, which `git worktree add ../before 25da769` makes.
commands:
  - herding speed --rounds 15 --seconds 0.2 --training-steps 0 --against ../before
