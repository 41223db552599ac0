"""Fences, obstacles and pens: layouts of them, collisions with them, and routes round them."""

from herding_env.terrain import clutter, maze, rectangles  # noqa: F401
