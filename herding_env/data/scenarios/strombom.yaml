# One dog collects 50 scattered sheep and drives them to a corner (Strömbom and others, 2014).
flock: {model: strombom, size: 50}
dogs: {max_acceleration: 1.5, repulsion_strength: 1, repulsion_range: 65}
task: {kind: deliver, horizon: 8000, target_radius: 10}
scale: {dog_speed: 1.5, sheep_speed: 1}
engine: {timestep: 1, control_period: 1}
