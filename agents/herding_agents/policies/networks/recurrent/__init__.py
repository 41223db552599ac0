"""A network with a memory that reads `entities`, for any number of sheep, dogs and beams.

Only `network` can be imported without torch, which is slow to load.
"""
