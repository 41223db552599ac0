# One network for every task, flock and dog in the plane, shipped as `sheepdog`.
training:
  algorithm: recurrent-ppo
  total_timesteps: 32_000_000
  n_envs: 1024
  net_arch: [160, 128, 64]
  memory: 48
  compass: true
  batch_size: 2048
  learning_rate: 1.3e-3
  exploration: 0.25
  persistence: 0.5
  episode_time: 300
  teacher: witness:tries=1
  imitation_steps: 2_000_000
  evaluation_interval: 32_000_000
  evaluation_episodes: 256
  variants:
    - scenario: suite-clutter
      reward: &drive {distance: 0.06, effort: 0.01, penned: 0.15}
      training: {weight: 7}
    - scenario: suite-maze
      reward: {<<: *drive, walled_off: 0.5, pressing: 0.05}
      training: {weight: 14, episode_time: 450, imitation_steps: 7_000_000}
    - scenario: suite-search
      reward: *drive
      training: {weight: 10, teacher: reflex}  # It cannot learn from one that sees through walls.
    - scenario: suite-robot
      reward: *drive
      training: {weight: 5}
    - scenario: suite-unknown-flock
      reward: *drive
      training: {weight: 5}
    - scenario: suite-muster  # Each sheep's progress counts, and not that of their centre.
      reward: {effort: 0.01, penned: 0.15, progress: 0, shedding: 1, straggler: 0, dog_away: 0}
      training: {weight: 4}
    - scenario: suite-shed
      training: {weight: 10, episode_time: 240, imitation_steps: 8_000_000}
    - scenario: suite-defend
      reward: {turning_back: 1}
      training: {weight: 7, episode_time: 500, imitation_steps: 3_000_000}
    - scenario: suite-gather-clutter
      training: {weight: 2.5, episode_time: 425}
    - scenario: suite-trial
      training: {weight: 10}
    - scenario: gather
      task: {horizon: 120}
      training: {weight: 2.5, episode_time: 50, teacher: farthest-first, imitation_steps: 10_000_000}
    - scenario: pen
      sensing: {rays: 16}
      task: {horizon: 600, hold_time: 20}
      terrain: {clearance: 40}
      engine: {timestep: 0.2}
      reward: {<<: *drive, penned: 0.3, near: 0, walled_off: 1, pressing: 0.3}
      training: {weight: 14, episode_time: 250, imitation_steps: 5_000_000}
    - scenario: random  # Flocks and dogs of every kind.
      flock: {model: mixed, size: 24, beta: 0.1}
      start: {radius: 70, dog_distance: [100, 180]}
      variation: {share: 0.1, wariness: [0.05, 1]}
      task: {horizon: 500, hold_time: 100}
      randomise:
        dogs: {max_acceleration: [20, 130], repulsion_strength: [2.5, 10], repulsion_range: [30, 70]}
        flock:
          friction: [0.08, 0.7]
          noise: [0, 0.3]
          rest_distance: [12, 38]
          sight: [35, 70]
          cohesion: [0.02, 0.08]
          alignment: [0.1, 0.8]
          coupling: [1, 5]
      engine: {timestep: 0.2}
      reward: *drive
      training: {weight: 7}
    - scenario: random  # Slow and heavy dogs, and tight flocks.
      flock: {model: mixed, size: 14, beta: 0.1}
      start: {radius: 40, flock_distance: [60, 250]}
      task: {horizon: 600, hold_time: 50, target_radius: 14}
      scale: {dog_speed: 4, sheep_speed: 1}
      randomise:
        dogs:
          max_acceleration: [1.5, 5]
          friction: [0.4, 1.5]
          repulsion_strength: [0.5, 4]
          repulsion_range: [40, 100]
        flock:
          friction: [0.08, 1.5]
          noise: [0, 0.4]
          rest_distance: [6, 30]
          sight: [40, 120]
          separation_distance: [4, 15]
          cohesion: [0.005, 0.06]
          alignment: [0.1, 0.8]
          coupling: [1, 5]
      engine: {timestep: 0.2}
      reward: *drive
      training: {weight: 6, episode_time: 400}
    - scenario: three-dogs  # With fewer sheep, which cost less.
      flock: {size: 50}
      start: {flock_centre: null, dog_distance: [80, 130], dog_bearing: [-180, 180]}
      task: {hold_time: 100}
      randomise: {dogs: {max_acceleration: [20, 60], repulsion_strength: [2, 6]}}
      reward: *drive
      training: {weight: 1}
    - scenario: panic
      task: {horizon: 500, hold_time: 100}
      reward: *drive
      training: {weight: 2.5, teacher: heuristic}
