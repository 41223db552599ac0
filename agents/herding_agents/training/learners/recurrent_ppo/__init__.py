"""`recurrent-ppo`. Only `settings` can be imported without torch, which is slow to load."""
