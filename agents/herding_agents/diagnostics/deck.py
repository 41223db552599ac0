"""The text of an input deck for the stock `lmp`, built from the engine's own native commands."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from herding_agents.policies.rules.heuristics import PushAndTurn, arc
from herding_env import Config, Trajectory
from herding_env.arrays import Floats
from herding_env.engine import commands
from herding_env.flocks.pair_table import LIFT
from herding_env.recording.dump import bounds_of

DECK, DUMP, SUMMARY, _RECORDED = "in.herding", "herding.dump", "herding.csv", "recorded.lmp"


def deck_names(config: Config) -> list[str]:
    """Those of the deck and of the files that it reads."""
    return [DECK, _RECORDED, *_forces(config)[1]]


def deck_files(run: Trajectory, rule: PushAndTurn | None) -> dict[str, str]:
    """The text of the deck and of each file that it reads, by name, with the deck last.

    Args:
        run: A planar episode with native forces.
        rule: The policy, to be written as LAMMPS variables. With None, the actions are replayed.
    """
    config = run.config
    recorded = {"targets_x": run.states.target[:, 0], "targets_y": run.states.target[:, 1]}
    if rule:
        control = _push_and_turn(rule)
    else:
        control, forces = [], run.actions * config.dogs.max_acceleration
        for name, column in zip(_actions(config), forces.reshape(len(forces), -1).T, strict=True):
            recorded[f"all_{name}"] = column
            control.append(f"variable next_{name} equal v_all_{name}[v_period]")
    force_commands, files = _forces(config)
    files[_RECORDED] = "".join(_vector(name, values) for name, values in recorded.items())
    kind = "The policy, which reacts to edits" if rule else "The recorded actions, replayed"
    sections = {
        _title(run, files): commands.box_commands(),
        "The start. Sheep have type 1, and dogs type 2.": _start(run),
        "Motion.": commands.motion_commands(config),
        "Forces. Dog k's action is (ax{k}, ay{k}).": force_commands,
        _SECOND_ORDER: _masses(config),
        "The flock's centre, from the target.": _CENTRE,
        f"{kind}: the forces for the next control period.": control,
        "Output.": _output(config),
        "Each action is held for one control period.": _loop(run),
    }
    return files | {DECK: "\n".join(_section(*section) for section in sections.items())}


_SECOND_ORDER = """\
The model's masses are 1. But fix viscous takes its drag from the half-step velocity, and a mass
of 1 + friction*dt/2 turns that into the drag at the full step, which is second order. The setup
of a run already sees full-step velocities, so there the factor is cancelled."""

_CENTRE = [
    f"include {_RECORDED}",
    "variable period internal 1",
    *(f"variable c{axis} equal xcm(sheep,{axis})-v_targets_{axis}[v_period]" for axis in "xy"),
    "variable distance equal sqrt(v_cx^2+v_cy^2)",
    "variable dispersion equal gyration(sheep)^2",
]
_PRINT_ROW = f'print "$(step*dt:%.10g),$(v_distance),$(v_dispersion)" append {SUMMARY} screen no'


def _title(run: Trajectory, inputs: Iterable[str]) -> str:
    last = run.measures[-1]
    return (
        f"herding: scenario {run.config.scenario!a}, policy {run.policy!a}, seed {run.seed}.\n"
        f"Run it from this folder: lmp -in {DECK}\n"
        f"It reads: {', '.join(inputs)}\n"
        f"It should end at distance {last['distance']:.4f} and dispersion {last['dispersion']:.3f}."
    )


def _section(comment: str, lines: Iterable[str]) -> str:
    return "\n".join([*(f"# {line}" for line in comment.splitlines()), *lines, ""])


def _vector(name: str, values: Floats) -> str:
    return f"variable {name} vector [{','.join(map(repr, values.tolist()))}]\n"


def _actions(config: Config) -> list[str]:
    return [f"a{axis}{dog + 1}" for dog in range(config.dogs.count) for axis in "xy"]


def _start(run: Trajectory) -> list[str]:
    start = run.states[0]
    positions = np.concatenate([start.sheep_positions, start.dog_positions]).tolist()
    velocities = np.concatenate([start.sheep_velocities, start.dog_velocities]).tolist()
    types = [1] * run.config.flock.size + [2] * run.config.dogs.count
    (left, right), (bottom, top) = bounds_of(run)
    return [
        *(
            f"create_atoms {kind} single {x} {y} 0"
            for kind, (x, y) in zip(types, positions, strict=True)
        ),
        *(f"set atom {n} vx {x} vy {y}" for n, (x, y) in enumerate(velocities, 1) if x or y),
        "# The box holds the whole run, and grows if it must.",
        f"change_box all x final {left} {right} y final {bottom} {top} boundary m m p",
        "# A table cannot start at r = 0. A tiny height each keeps animals off the same spot.",
        f"variable lift atom {LIFT}*(id-1)",
        "set group all z v_lift",
    ]


def _forces(config: Config) -> tuple[list[str], dict[str, str]]:
    """The commands, and the text of each file that they read."""
    with tempfile.TemporaryDirectory() as folder:
        lines = commands.native_force_commands(config, Path(folder))
        files = {path: path.read_text() for path in Path(folder).iterdir()}
    for path in files:
        lines = [line.replace(f'"""{path}"""', path.name) for line in lines]
    return lines, {path.name: text for path, text in files.items()}


def _masses(config: Config) -> list[str]:
    return [
        f"mass 1 $(1+{config.flock.friction}*dt/2)",
        f"mass 2 $(1+{config.dogs.friction}*dt/2)",
        *(f"variable setup_f{axis} atom (elapsed==0)*(mass-1)*f{axis}" for axis in "xy"),
        "fix setup all addforce v_setup_fx v_setup_fy 0",
    ]


def _push_and_turn(policy: PushAndTurn) -> list[str]:
    config, settings = policy.config, policy.settings
    length = policy.length_unit
    lines = [
        f"variable gain equal {settings.gain * policy.force_unit}",
        f"variable standoff equal {settings.standoff * length * config.relative_radius}",
        f"variable fade equal {settings.fade * length}",
        f"variable length equal {length}",
        f"variable limit equal {config.dogs.max_acceleration}",
    ]
    for k, place in enumerate(np.angle(arc(config.dogs.count)), start=1):
        atom = config.flock.size + k
        sense = f"*ternary(sin(v_phi{k})>0,-1,1)" if config.dogs.count > 1 else ""
        lines += [
            f"# Dog {k}: its offset from the centre, and its angle from its place behind it.",
            *(f"variable d{axis}{k} equal {axis}[{atom}]-xcm(sheep,{axis})" for axis in "xy"),
            f"variable bearing{k} equal atan2(v_dy{k},v_dx{k})",
            f"variable phi{k} equal v_bearing{k}-atan2(v_cy,v_cx)-({place})",
            f"variable off{k} equal (1-cos(v_phi{k})){sense}",
            f"variable turn{k} equal v_distance/(v_distance+v_fade)*v_off{k}/v_length",
            f"variable ux{k} equal cos(v_bearing{k})-v_dx{k}/v_standoff-v_turn{k}*v_dy{k}",
            f"variable uy{k} equal sin(v_bearing{k})-v_dy{k}/v_standoff+v_turn{k}*v_dx{k}",
            f"variable size{k} equal sqrt(v_ux{k}^2+v_uy{k}^2)",
            f"variable scale{k} equal ternary(v_gain*v_size{k}>v_limit,v_limit/v_size{k},v_gain)",
            *(f"variable next_a{axis}{k} equal v_scale{k}*v_u{axis}{k}" for axis in "xy"),
        ]
    return lines


def _output(config: Config) -> list[str]:
    return [
        f"dump animals all custom {config.engine.chunk_steps} {DUMP} id type x y z vx vy vz",
        "dump_modify animals format float %.17g",
        f'print "time,distance,dispersion" file {SUMMARY} screen no',
        _PRINT_ROW,
    ]


def _loop(run: Trajectory) -> list[str]:
    config = run.config
    return [
        "label act",
        *(f"variable {name} internal $(v_next_{name})" for name in _actions(config)),
        f"run {config.engine.chunk_steps} post no",
        "variable period internal $(v_period+1)",
        _PRINT_ROW,
        f'if "${{period}} <= {len(run.actions)}" then "jump {DECK} act"',
        'print "Ended at distance $(v_distance:%.4f) and dispersion $(v_dispersion:%.3f)."',
    ]
