"""From the files that trackers write to clean drives."""
