# The actor takes the eight numbers of Oroya's thesis as they are, in world axes.
task:
  observation: centre
training:
  frame: world
