"""What compiled code is built from: the compiler, vectors, random numbers and neighbour search."""
