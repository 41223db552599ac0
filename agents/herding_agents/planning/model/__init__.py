"""A differentiable copy of the `cohesion` model, on which plans are sought."""
