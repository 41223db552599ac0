"""Jobs: how they are made, known by a key, sent to a worker and run."""
