"""Checks of the physics, timings, and the stand-alone LAMMPS deck."""
