"""The sections of a config: typed, frozen settings and their checks."""
