# One policy for `random`, `wrong-side`, `scattered` and `slow-dog`, shipped as `ddpg-general`.
reward:  # Speed counts for more than by default.
  progress: 0.12
  effort: 0.02
training:
  init: ddpg
  total_timesteps: 2_100_000
  episode_time: 120
  critic_observation: summary  # The actor's own, but the critic is then told each env's variant.
  evaluation_interval: 300_000
  evaluation_episodes: 96
  variants:
    - {}  # Half of the envs. `wrong-side` is a part of these starts.
    - {}
    - start: {radius: 120, dog_distance: [140, 200]}
    - dogs: {max_acceleration: 25}
      start: {flock_distance: [20, 250]}  # Else a slow dog would seldom get to hold the flock.
