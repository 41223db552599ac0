# The settings of the first release, which count in a job's key whatever their values.
# This file is never added to.
dogs: [count, friction, max_acceleration, repulsion_strength, repulsion_range, rest_distance]
task: [horizon, observation, hold_time, target_radius, pen_radius, waypoints, target_speed]
reward: [distance, progress, near, penned, straggler, effort, dog_away]
start: [target, flock_distance, flock_centre, radius, spacing, speed, dog_distance, dog_bearing,
  dog_gap, sheep, dogs]
terrain: [field, obstacles, fences, pen, clearance, torus]
randomise: [flock, dogs]
engine: [forces, timestep, control_period, threads]
training: [algorithm, seed, steps, envs, frame, episode_time, variants, network, learning_rate,
  discount, batch_size, buffer_size, warm_up, return_steps, target_rate, exploration, rollout_steps,
  evaluation_interval, evaluation_episodes]
flock boids: [model, size, friction, noise, cruise_speed, sight, topological, neighbours,
  field_of_view, separation_distance, separation, alignment, cohesion, lengthwise_cohesion,
  max_steering, roost_radius, roost_x, roost_y, roost_turn, scent_release, scent_spread, scent_fade,
  fear_gain, flight, bolt_rate, bolt_time, bolt_speed, informed_share, informed_direction,
  informed_weight]
flock cohesion: [model, size, friction, noise, rest_distance, cutoff, normalised]
flock cucker-smale: [model, size, friction, noise, coupling, beta, hierarchical]
flock driver-evader: [model, size, friction, noise]
flock netlogo: [model, size, friction, noise, speed, vision, minimum_separation, max_separate_turn,
  max_align_turn, max_cohere_turn, max_flee_turn]
policy heuristic: [gain, standoff, fade]
policy tuned: [gain, standoff, fade]
policy collect-and-drive: [threshold, drive_distance, collect_distance, retreat, fade, gain]
policy mpc: [horizon, interval, iterations, group_size]
policy constant: [x, y]
policy random: [seed]
policy switching: [corridor, slack, lead, engage]
policy pathfinder: [threshold, drive_distance, collect_distance, retreat, fade, gain]
