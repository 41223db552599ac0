# Twelve discs and fences on the open plane, new in each episode.
terrain:
  layout: clutter
start:
  flock_distance: [250, 350]
