"""What is asked of the dogs: starts, measures, rewards, observations and sensing."""
