# DDPG as in Oroya's thesis: the dog and the flock's centre, in world axes, for the critic too.
# centre-world.yaml lets the critic see more, and learns far better.
task:
  observation: centre
training:
  frame: world
  critic_observation: none
