# Drive a flock through a maze with dead ends.
task: {observation: entities, horizon: 650, hold_time: 50}
start: {dog_distance: [80, 110]}
sensing: {rays: 16, listed_dogs: 3}
terrain: {layout: maze, cells: 4}
easiest:
  terrain: {cells: 2}
engine: {timestep: 0.2}
