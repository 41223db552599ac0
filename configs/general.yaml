# One policy for `random`, `wrong-side`, `scattered` and `slow-dog`, shipped as `ddpg-general`.
reward:  # Speed counts for more than by default.
  distance: 0.08
  penned: 0.1
  effort: 0.03
training:
  total_timesteps: 5_000_000
  net_arch: [192, 192, 192]
  episode_time: 100
  learning_rate: 7e-4
  exploration: 0.3
  critic_observation: summary  # The actor's own, but the critic is then told each env's variant.
  evaluation_interval: 300_000
  evaluation_episodes: 96
  variants:
    - {}  # Three quarters of the envs. `wrong-side` is a part of these starts.
    - {}
    - {}
    - {}
    - {}
    - {}
    - start: {radius: 120, dog_distance: [140, 200]}
    - dogs: {max_acceleration: 25}
      start: {flock_distance: [20, 200]}  # Else a slow dog would seldom get to hold the flock.
