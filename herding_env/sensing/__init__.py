"""What stands between the dogs and the world: limits on what they see and on how they act."""
