# The falcon learns on a small flock, which is quicker. What it sees does not depend on the size.
scenario: falcon
flock: {size: 20}
# Time inside comes long after its cause. So the falcon is also paid for staying near the flock, and
# for the speed at which the flock moves away from the airfield.
reward: {progress: -0.2, pursuit: 0.5}
training:
  steps: 600000
  episode_time: 40
  leash: 3
  critic_observation: none
  evaluation_episodes: 32
