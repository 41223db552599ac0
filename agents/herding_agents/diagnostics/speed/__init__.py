"""Measuring the engine's speed through the public API. Only ratios within one run compare."""
