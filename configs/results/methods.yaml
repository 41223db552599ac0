title: How each shipped network was made
place: 75
about: |
  Each is one run of `herding train --config configs/CONFIG.yaml`. Of that run's checkpoints, the one
  with the best score on its validation starts is shipped. The table is read from the networks' files.
networks:
  ddpg: {config: ddpg-long}
  ddpg-centre: {remark: "The second of five seeds, which score alike"}
  ddpg-general: {remark: "Its size was chosen with the benchmark's starts in view"}
  gather-team: {remark: "Trained on 2 dogs with 5 sheep, and 5 with 25. Its inputs and reward were chosen with larger teams in view, but not the benchmark's starts"}
  gather-team-blind: {remark: "Starts from gather-team"}
  sheepdog: {remark: "The first of two seeds. It and its recipe were chosen on validation levels and starts"}
