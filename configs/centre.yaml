# The actor sees only the dog and the flock's centre. The critic also sees the flock's spread.
task:
  observation: centre
training:
  seed: 1  # On the validation starts it held the flock closer than seed 0.
