title: Checks of the physics
place: 90
about: |
  [model.md](model.md#validation) explains each group, and the one figure that is not reproduced.
commands:
  - herding validate
