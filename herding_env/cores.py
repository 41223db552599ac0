"""How many cores this process may use."""


def core_count() -> int:
    """The machine's, or fewer if the process's affinity or a container's CPU quota says so."""
    import loky  # Slow to import, and seldom needed.

    return int(loky.cpu_count())
