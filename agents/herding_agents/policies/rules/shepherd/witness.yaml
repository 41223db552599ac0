# The settings that `witness` starts from in each family, tuned on validation levels.
suite-unknown-flock: {link: 35.6, spread: 60.3, speed: 3.65, fetch_speed: 3.11, first_gap: 24.0, gap_gain: 0.671,
  gentleness: 0.334, berth: 0.84, arc: 0.409, damping: 0.186, priority: 1.06, watch: 61.5, clearance: 27.7,
  braking: 27.7, lag: 0.883, robot_lag: 5.11, turn_lag: 3.43, robot_pace: 0.266, guard_speed: 5.92,
  urgency: 7.59}
suite-muster: {link: 35.7, spread: 82.8, speed: 7.77, fetch_speed: 5.27, first_gap: 31.2, gap_gain: 0.607,
  gentleness: 0.3, berth: 0.814, arc: 0.612, damping: 0.137, priority: 1.64, watch: 73.9, clearance: 22.1,
  braking: 31.9, lag: 0.711, robot_lag: 3.74, turn_lag: 2.71, robot_pace: 0.454, guard_speed: 5.07,
  urgency: 5.0}
suite-clutter: {link: 32.0, spread: 50.4, speed: 4.59, fetch_speed: 5.81, first_gap: 27.2, gap_gain: 0.938,
  gentleness: 0.333, berth: 0.768, arc: 0.467, damping: 0.141, priority: 0.863, watch: 68.9, clearance: 28.9,
  braking: 23.6, lag: 0.751, robot_lag: 5.18, turn_lag: 4.67, robot_pace: 0.486, guard_speed: 4.08,
  urgency: 6.85}
suite-maze: {link: 33.9, spread: 46.4, speed: 3.96, fetch_speed: 4.73, first_gap: 21.3, gap_gain: 0.706,
  gentleness: 0.362, berth: 0.864, arc: 0.483, damping: 0.146, priority: 1.18, watch: 94.5, clearance: 47.7,
  braking: 32.3, lag: 0.421, robot_lag: 4.31, turn_lag: 3.5, robot_pace: 0.323, guard_speed: 5.01,
  urgency: 6.38}
suite-search: {link: 28.9, spread: 50.2, speed: 4.29, fetch_speed: 4.79, first_gap: 15.7, gap_gain: 0.644,
  gentleness: 0.413, berth: 0.923, arc: 0.453, damping: 0.145, priority: 1.16, watch: 60.3, clearance: 27.9,
  braking: 28.6, lag: 0.666, robot_lag: 5.16, turn_lag: 3.95, robot_pace: 0.307, guard_speed: 3.83,
  urgency: 4.72}
suite-robot: {link: 31.9, spread: 89.8, speed: 5.03, fetch_speed: 4.43, first_gap: 39.0, gap_gain: 0.782,
  gentleness: 0.47, berth: 1.04, arc: 0.957, damping: 0.149, priority: 1.22, watch: 78.6, clearance: 27.6,
  braking: 41.7, lag: 0.695, robot_lag: 4.22, turn_lag: 5.91, robot_pace: 0.36, guard_speed: 4.07,
  urgency: 5.42}
suite-shed: {link: 22.7, spread: 57.1, speed: 4.57, fetch_speed: 4.78, first_gap: 17.6, gap_gain: 0.414,
  gentleness: 0.259, berth: 0.554, arc: 0.849, damping: 0.127, priority: 0.975, watch: 77.8, clearance: 28.9,
  braking: 25.0, lag: 0.522, robot_lag: 3.42, turn_lag: 5.27, robot_pace: 0.442, guard_speed: 4.36,
  urgency: 8.43}
suite-defend: {link: 52.8, spread: 62.2, speed: 5.37, fetch_speed: 4.6, first_gap: 25.2, gap_gain: 0.642,
  gentleness: 0.334, berth: 0.874, arc: 0.41, damping: 0.142, priority: 1.42, watch: 150.0, clearance: 33.7,
  braking: 34.8, lag: 0.612, robot_lag: 4.48, turn_lag: 3.54, robot_pace: 0.353, guard_speed: 4.02,
  urgency: 7.03}
suite-gather-clutter: {link: 39.7, spread: 52.0, speed: 4.15, fetch_speed: 4.9, first_gap: 18.1, gap_gain: 0.917,
  gentleness: 0.373, berth: 0.808, arc: 0.715, damping: 0.0915, priority: 1.77, watch: 88.4, clearance: 31.1,
  braking: 30.0, lag: 0.833, robot_lag: 4.75, turn_lag: 4.39, robot_pace: 0.305, guard_speed: 6.79,
  urgency: 5.18}
suite-trial: {link: 24.7, spread: 35.7, speed: 7.47, fetch_speed: 5.71, first_gap: 31.3, gap_gain: 1.17,
  gentleness: 0.384, berth: 1.07, arc: 0.719, damping: 0.241, priority: 0.757, watch: 83.5, clearance: 28.6,
  braking: 25.7, lag: 0.541, robot_lag: 3.75, turn_lag: 3.9, robot_pace: 0.451, guard_speed: 2.49,
  urgency: 4.28}
