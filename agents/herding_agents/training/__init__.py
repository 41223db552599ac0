"""Learning algorithms, the loop that runs them, and run folders."""
