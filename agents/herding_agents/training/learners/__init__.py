"""The built-in learners: compiled DDPG and TD3, Stable-Baselines3, and evolution."""
