title: Plans for the published starts
place: 72
about: |
  For three dogs, Oroya reports a delivery at 60. His limit of 25 is on each axis of the force. The one
  here is on its length, which allows less.
commands:
  - herding plan --scenario article --compare mpc ddpg
  - herding plan --scenario three-dogs --compare mpc ddpg-three-dogs
  - herding plan --scenario driver-evader --plan.bursts 1
  - herding plan --scenario driver-evader
