"""`herding onnx`"""

import dataclasses
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.policies.base import action_size
from herding_agents.policies.loading import config_for, find_policy, try_policy
from herding_env import InputError


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Write a network as an ONNX file, which takes the env's observations and gives its actions."""

    policy: str = "ddpg"
    """A shipped network, a run folder or a policy file."""
    out: Path = Path("out/policy.onnx")
    """The file to write."""


def run(options: Options) -> None:
    if options.out.suffix.lower() != ".onnx":
        raise InputError(f"--out must name a file that ends in .onnx, got {options.out}")
    maker = find_policy(options.policy)
    config = config_for(maker, options.load())
    options.out.parent.mkdir(parents=True, exist_ok=True)
    try_policy(maker, config).to_onnx(options.out)
    print(
        f"Wrote {options.out}. Its input 'observations' is a batch of the observation "
        f"{config.task.observation} in the scenario {config.scenario}, as float32. Its output "
        f"'actions' has {action_size(config)} numbers for each."
    )
