import contextlib

import numpy as np
import pytest

from herding_env import load_config
from herding_env.engine import Engine


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["three-dogs", "strombom", "driver-evader", "netlogo-hawk"])
def test_led_dogs_keep_to_their_tracks_whatever_they_felt_or_did_before(scenario):
    config, random = load_config(scenario), np.random.default_rng(0)
    size, dogs, torus = config.flock.size, config.dogs.count, config.terrain.torus
    with contextlib.closing(Engine(config, 2)) as engine:
        engine.place([0, 1], random.uniform(-30, 30, engine.positions.shape))
        engine.advance(np.ones((2, dogs, 2)), 2)
        for places in random.uniform(-50, 50, (5, 2, dogs, 2)):
            engine.lead_dogs(places)
            wrapped = places - torus * np.rint(places / torus) if torus else places
            np.testing.assert_allclose(engine.positions[:, size:], wrapped, atol=1e-10)
