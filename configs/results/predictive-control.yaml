title: Model predictive control
place: 70
about: |
  At noise 1 even an undisturbed flock now and then has a sheep outside the pen's radius, so `mpc`
  circles a penned flock to press it together. That behaviour was added after a look at these starts,
  and then tuned on validation starts, so the row for noise 1 is not a first look.
metrics: [success, delivery_time, hold_error]
benchmarks:
  - {scenario: random, policies: &both [tuned, mpc], episodes: 40}
  - {scenario: random, policies: *both, episodes: 40, settings: {flock.noise: 0.5}}
  - {scenario: random, policies: *both, episodes: 40, settings: {flock.noise: 1}}
