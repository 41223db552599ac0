# Four dogs gather sheep that ignore each other, among rectangles.
flock: {model: brownian, size: 36, noise: 1}
dogs: {count: 4, max_acceleration: 20, repulsion_strength: 0.15}
task: {kind: gather, observation: entities, horizon: 425, target_radius: 100, start_distance: [130, 450]}
sensing: {rays: 16, listed_dogs: 3}
terrain: {layout: rectangles, pieces: 12, clearance: 10}
easiest:
  flock: {size: 16}
  terrain: {pieces: 2}
engine: {timestep: 0.5}
