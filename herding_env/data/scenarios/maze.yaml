# A maze of 3 by 3 cells, new in each episode, with the flock and the target in opposite corners.
terrain:
  layout: maze
start:
  dog_distance: [80, 110]
task:
  horizon: 1800
