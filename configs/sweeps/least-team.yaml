# How few dogs gather M sheep by t = 5,000? Lama and di Bernardo found that it grows as √M.
scenario: gather
task: {horizon: 5000}
sweep:
  title: The least team that gathers a flock
  policies: [farthest-first, gather-team]
  episodes: 3
  least_team: true
  grid:
    flock.size: [4, 25, 100, 400]
    dogs.count: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 22, 24]
