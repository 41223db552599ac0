"""Results that must not depend on how the engine is run."""

from collections.abc import Iterator

from herding_agents.diagnostics.validation.integration import violent_run
from herding_agents.diagnostics.validation.rig import Check, Rig, largest


def check_consistency(rig: Rig) -> Iterator[Check]:
    other = Rig("native" if rig.forces == "compiled" else "compiled")
    for dogs, name in [(1, "one dog"), (3, "three dogs")]:
        whole = violent_run(rig, dogs)
        difference = largest(whole - violent_run(other, dogs))
        yield Check(f"Against the other forces, {name}", 0, difference, 1e-3)
        difference = largest(whole - violent_run(rig, dogs, chunks=10))
        yield Check(f"In chunks of 1 and of 10 timesteps, {name}", 0, difference, 0)
