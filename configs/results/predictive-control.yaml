title: Model predictive control
place: 70
about: |
  At noise 1 even an undisturbed flock now and then has a sheep outside the pen's radius, so `mpc`
  circles a penned flock to press it together. Its settings were tuned on validation starts. That
  behaviour was designed with these starts in view, so the row for noise 1 may flatter it.
metrics: [success, delivery_time, hold_error]
benchmarks:
  - {scenario: random, policies: &both [tuned, mpc], episodes: 40}
  - {scenario: random, policies: *both, episodes: 40, settings: {flock.noise: 0.5}}
  - {scenario: random, policies: *both, episodes: 40, settings: {flock.noise: 1}}
