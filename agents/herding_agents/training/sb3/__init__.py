"""Learning with Stable-Baselines3's models."""
