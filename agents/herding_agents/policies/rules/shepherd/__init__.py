"""The suite's two reference policies, `reflex` and `witness`, and the rule that they share.

Vectors are complex numbers, x + iy, counted from the target. Lengths are as at a `scale.length` of
100, and the sheep's speeds as at a `scale.sheep_speed` of 2. Arrays have a row for each dog.
"""
