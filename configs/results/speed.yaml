title: Speed and memory
place: 80
about: |
  [performance.md](performance.md) explains how these are measured. The other checkout is the last
  release, which `git worktree add ../before e79e6d0` makes.
commands:
  - herding speed --rounds 15 --seconds 0.2 --parts engines features resets cores sheep boids gathering starlings frames senses growth vmas start memory
  - herding speed --rounds 25 --seconds 0.2 --parts training checkouts --training-steps 300000 --against ../before
