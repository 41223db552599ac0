# Drive a flock among discs and fences.
task: {observation: entities, horizon: 310, hold_time: 50}
start: {flock_distance: [450, 550]}
sensing: {rays: 16, listed_dogs: 3}
terrain: {layout: clutter, pieces: 30, gap: 40, clearance: 16}
easiest:
  start: {flock_distance: [300, 400]}
  terrain: {pieces: 4, gap: 90}
engine: {timestep: 0.2}
