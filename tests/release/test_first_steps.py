"""Every scenario and policy of a release still takes the first steps that it took then."""

import numpy as np
import pytest
from first_steps import first_steps, recorded

RECORDED = recorded()
# The draws of `random` depended on the number of episodes, which was a wrong result.
del RECORDED["policy", "random"]


@pytest.mark.parametrize(("kind", "name"), sorted(RECORDED))
def test_the_first_steps_are_those_of_the_release(kind, name):
    # Networks round in float32, and the optimiser of `mpc` magnifies a processor's rounding.
    tolerance = 1e-9 if kind == "scenario" else 0.05 if name == "mpc" else 1e-4
    steps, released = first_steps(kind, name), RECORDED[kind, name]
    assert len(released) > 6
    for key, expected in released.items():
        slack = max(tolerance, 1e-6) if key == "observation" else tolerance  # It is float32.
        np.testing.assert_allclose(steps[key], expected, rtol=slack, atol=slack, err_msg=key)
