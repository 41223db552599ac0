# Five dogs gather 25 sheep that ignore each other (Lama and di Bernardo, 2024).
flock: {model: brownian, size: 25, half_width: 25}
dogs: {count: 5, max_acceleration: 8, repulsion_strength: 3, repulsion_range: 2.5}
task: {kind: gather}
scale: {length: 5, dog_speed: 8, sheep_speed: 8}
engine: {timestep: 0.05, control_period: 0.05}
