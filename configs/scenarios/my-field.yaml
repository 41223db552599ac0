# A scenario of your own, to be copied: the slow dog, with a pond in its way.
scenario: slow-dog
terrain:
  obstacles: [[120, 0, 30]]
