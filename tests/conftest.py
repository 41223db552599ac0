import contextlib

import pytest

from herding_env.plugins import REGISTRIES

TINY_TRAINING = {
    "task": {"horizon": 20},
    "training": {
        "steps": 800,
        "envs": 4,
        "network": [16, 16],
        "batch_size": 25,
        "buffer_size": 600,
        "warm_up": 100,
        "episode_time": 30,
        "evaluation_interval": 400,
        "evaluation_episodes": 2,
    },
}


@pytest.fixture(scope="session")
def tiny():
    """Makes an experiment that trains in about a second."""
    from herding_agents.training.config import load_experiment

    return lambda *layers, **keys: load_experiment(None, TINY_TRAINING, *layers, {"training": keys})


@pytest.fixture(scope="session")
def tiny_run(tiny, tmp_path_factory):
    """A finished run folder. Tests must not change it."""
    from herding_agents.training.trainer import train

    return train(tiny(), tmp_path_factory.mktemp("runs") / "tiny").run


@pytest.fixture
def one_thread():
    """For tests that drive a learner themselves, as the trainer does: on one thread."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


@contextlib.contextmanager
def forgetting_new_plugins():
    before = {kind: (dict(own), dict(own.records)) for kind, own in REGISTRIES.items()}
    yield
    for kind, registry in REGISTRIES.items():
        things, records = before.get(kind, ({}, {}))
        for name in registry.records:
            registry.pop(name, None)
        registry.update(things)
        registry.records = records


@pytest.fixture(autouse=True)
def _plugins_of_the_test():
    with forgetting_new_plugins():
        yield


@pytest.fixture(autouse=True, scope="module")
def _plugins_of_the_module():
    with forgetting_new_plugins():
        yield
