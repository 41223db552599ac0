"""`herding onnx`"""

import dataclasses
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.policies.base import PolicyError, action_size
from herding_agents.policies.loading import find_policy
from herding_agents.policies.networks.learned import RecurrentPolicy
from herding_env import InputError, identity
from herding_env.recording.output import output_files


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Write a network as an ONNX file, for the scenario and in the units that are given."""

    policy: str = "ddpg"
    """A shipped network, a run folder or a policy file."""
    out: Path = Path("out/policy.onnx")
    """The file to write."""


def run(options: Options) -> None:
    if options.out.suffix.lower() != ".onnx":
        raise InputError(f"--out must name a file that ends in .onnx, got {options.out}")
    maker = find_policy(options.policy)
    if wrapper := maker.wrapper_in_words():
        raise PolicyError(
            f"'{options.policy}' acts in {wrapper}, which an ONNX file cannot hold. Put "
            ":wrapper=none after its name to write the network alone, and run that in the wrapper"
        )
    policy = maker.try_in(options.load())
    with output_files([options.out], "onnx") as (draft,):
        policy.to_onnx(draft)
    if isinstance(policy, RecurrentPolicy):
        print(
            f"Wrote {options.out}, which one dog runs on positions, headings and ranges. Its "
            "metadata says what each input and output means."
        )
        return
    config = policy.config
    print(
        f"Wrote {options.out}. Its input 'observations' is a batch of the observation "
        f"{config.task.observation} in the scenario {config.scenario}, as float32. Its output "
        f"'actions' has {action_size(config)} numbers for each."
    )
    if any(record["kind"] == identity.WRAPPER for record in policy.plugins):
        print("Both are as they were inside the wrapper that it was trained in.")
