"""A batch of episodes, and the single, vector and multi-agent envs over it."""
