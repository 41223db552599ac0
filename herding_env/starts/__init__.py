"""Where episodes begin."""
