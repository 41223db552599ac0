# A falcon keeps 100 starlings out of an airfield that overlaps their roost. Try the policy `guard`.
flock: {model: starlings, size: 100}
dogs: {friction: 4, max_acceleration: 20, repulsion_range: 20}
task: {kind: protect}
start: {target: [120, 0]}
scale: {length: 50, sheep_speed: 10}
engine: {timestep: 0.005, control_period: 0.25}
