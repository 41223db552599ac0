"""The import paths of earlier releases, in one table, and the import hook that serves them."""

import importlib
import importlib.machinery
import sys
from collections.abc import Callable
from types import ModuleType

# Each old module, and the modules that now hold its names.
MOVED = {
    "herding_env.dogs": "herding_env.flocks.dogs herding_env.config.dogs",
    "herding_env.dump": "herding_env.recording.dump",
    "herding_env.env": "herding_env.envs.single",
    "herding_env.flocks.model": "herding_env.config.flock",
    "herding_env.flocks.nearest": "herding_env.kernels.nearest",
    "herding_env.flocks.neighbours": "herding_env.kernels.neighbours",
    "herding_env.herd": "herding_env.kernels.herd herding_env.kernels.vectors "
    "herding_env.kernels.random",
    "herding_env.jit": "herding_env.kernels.jit",
    "herding_env.measures": "herding_env.tasks.measures",
    "herding_env.observations": "herding_env.tasks.observations",
    "herding_env.order": "herding_env.recording.order_parameters",
    "herding_env.parallel_env": "herding_env.envs.parallel",
    "herding_env.rewards": "herding_env.tasks.rewards herding_env.config.rewards",
    "herding_env.scenarios": "herding_env.config.scenarios",
    "herding_env.settings": "herding_env.config.fields",
    "herding_env.shell": "herding_env.envs.base",
    "herding_env.simd": "herding_env.kernels.simd",
    "herding_env.starts": "herding_env.tasks.starts herding_env.tasks.start_sampler",
    "herding_env.storage": "herding_env.recording.storage",
    "herding_env.task": "herding_env.envs.batch herding_env.envs.snapshot",
    "herding_env.terrain.layout": "herding_env.config.terrain",
    "herding_env.trajectory": "herding_env.recording.trajectory",
    "herding_env.vector_env": "herding_env.envs.vector",
    "herding_env.yaml_files": "herding_env.config.yaml_files",
    #
    "herding_agents.benchmark": "herding_agents.evaluation",
    "herding_agents.export": "herding_agents.diagnostics.export",
    "herding_agents.metrics": "herding_agents.evaluation.metrics",
    "herding_agents.rollout": "herding_agents.evaluation.rollout",
    "herding_agents.seeds": "herding_agents.evaluation.seeds",
    "herding_agents.speed": "herding_agents.diagnostics.speed",
    "herding_agents.training.evaluation": "herding_agents.evaluation.validation",
    "herding_agents.training.practice": "herding_agents.training.training_env",
    "herding_agents.tuning": "herding_agents.evaluation.tuning",
    "herding_agents.validation": "herding_agents.diagnostics.validation",
}
# Names that changed as they moved.
RENAMED = {
    "herding_env.measures": {"Gauge": "FlockStatistics", "MEASURES": "STATISTICS"},
    "herding_env.observations": {"Sight": "DecodedObservation", "BOUND": "LIMIT"},
    "herding_env.starts": {"Starts": "StartSampler"},
    "herding_env.shell": {"TaskShell": "BatchEnv"},
    "herding_env.task": {"Task": "Batch"},
    "herding_agents.training.practice": {"PracticeEnv": "TrainingEnv"},
}
# Constants that now follow the config or the task, with the values that they had.
CONSTANTS: dict[str, dict[str, object]] = {
    "herding_agents.metrics": {
        "METRICS": {
            name: name.replace("_", " ").capitalize()
            for name in [
                "success",
                "delivery_time",
                "arrival_time",
                "hold_error",
                "dispersion",
                "farthest_sheep",
                "effort",
            ]
        },
        "HEADLINE_METRICS": ("success", "delivery_time", "hold_error", "effort"),
    },
    "herding_env.observations": {
        "POSITION": 100.0,
        "DOG_SPEED": 20.0,
        "SHEEP_SPEED": 2.0,
        "DISPERSION": 1000.0,
        "SPREAD": 50.0,
        "WALL_RANGE": 50.0,
    },
}


def _homes(old: str) -> list[str]:
    """A module of a package that moved has gone with it."""
    package, _, leaf = old.rpartition(".")
    if old in MOVED:
        return MOVED[old].split()
    return [f"{MOVED[package]}.{leaf}"] if package in MOVED else []


class _MovedModules:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if _homes(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        homes = [importlib.import_module(home) for home in _homes(old)]
        if len(homes) == 1 and old not in RENAMED | CONSTANTS:
            sys.modules[old] = homes[0]  # The very module, so that setting a name in it works too.
            return
        for home in reversed(homes):
            vars(module).update({key: item for key, item in vars(home).items() if key[:2] != "__"})
        vars(module).update({key: vars(module)[new] for key, new in RENAMED.get(old, {}).items()})
        vars(module).update(CONSTANTS.get(old, {}))


def moved_attribute(package: str) -> Callable[[str], ModuleType]:
    """A package's `__getattr__`, for programs that reach an old module without importing it."""

    def find(name: str) -> ModuleType:
        if f"{package}.{name}" not in MOVED:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return importlib.import_module(f"{package}.{name}")

    return find


# First, or Python would load a moved package's modules a second time under their old names.
sys.meta_path.insert(0, _MovedModules())
