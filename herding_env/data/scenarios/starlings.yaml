# Starlings in three dimensions over their roost, in metres and seconds. No dog.
flock: {model: starlings, size: 200}
dogs: {count: 0, friction: 4, max_acceleration: 20, repulsion_range: 20}
task: {kind: fly}
scale: {length: 50, sheep_speed: 10}
engine: {timestep: 0.005, control_period: 0.1}
