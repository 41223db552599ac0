# Find a flock that starts out of sight, and then drive it.
task: {observation: entities, horizon: 230, hold_time: 50}
start: {flock_distance: [350, 450], dogs: [[0, 0]]}
sensing: {rays: 16, listed_dogs: 3, sight: 80, field_of_view: 180, occlusion: true}
terrain: {layout: clutter, pieces: 8, gap: 150}
easiest:
  start: {flock_distance: [200, 300]}
  sensing: {sight: 150, field_of_view: 360}
engine: {timestep: 0.2}
