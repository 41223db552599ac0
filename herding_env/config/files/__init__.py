"""Reading and writing the files that settings come in."""
