"""A job's key, which depends on its work alone, so that an edited sweep finds its finished jobs.

A setting that herding has gained since its first release counts only where it is not at its
default. So a new setting needs nothing here, provided that its default changes no result.
"""

import hashlib
import json
from typing import Any

from herding_agents.policies import heuristics
from herding_agents.policies.base import Policy
from herding_agents.policies.registry import POLICIES
from herding_env import Config
from herding_env.config.fields import Section

# The keys of the first release, which always count. This table is never added to.
_FIRST_KEYS = {
    "dogs": "count friction max_acceleration repulsion_strength repulsion_range rest_distance",
    "task": "horizon observation hold_time target_radius pen_radius waypoints target_speed",
    "reward": "distance progress near penned straggler effort dog_away",
    "start": "target flock_distance flock_centre radius spacing speed dog_distance dog_bearing "
    "dog_gap sheep dogs",
    "terrain": "field obstacles fences pen clearance torus",
    "randomise": "flock dogs",
    "engine": "forces timestep control_period threads",
    "training": "algorithm seed steps envs frame episode_time variants network learning_rate "
    "discount batch_size buffer_size warm_up return_steps target_rate exploration "
    "rollout_steps evaluation_interval evaluation_episodes",
    "flock boids": "model size friction noise cruise_speed sight topological neighbours "
    "field_of_view separation_distance separation alignment cohesion "
    "lengthwise_cohesion max_steering roost_radius roost_x roost_y roost_turn "
    "scent_release scent_spread scent_fade fear_gain flight bolt_rate bolt_time "
    "bolt_speed informed_share informed_direction informed_weight",
    "flock cohesion": "model size friction noise rest_distance cutoff normalised",
    "flock cucker-smale": "model size friction noise coupling beta hierarchical",
    "flock driver-evader": "model size friction noise",
    "flock netlogo": "model size friction noise speed vision minimum_separation "
    "max_separate_turn max_align_turn max_cohere_turn max_flee_turn",
    "policy heuristic": "gain standoff fade",
    "policy tuned": "gain standoff fade",
    "policy collect-and-drive": "threshold drive_distance collect_distance retreat fade gain",
    "policy mpc": "horizon interval iterations group_size",
    "policy constant": "x y",
    "policy random": "seed",
    "policy switching": "corridor slack lead engage",
    "policy pathfinder": "threshold drive_distance collect_distance retreat fade gain",
}
_ONCE_IN_EVERY_TASK = {"pen_radius": None, "waypoints": [], "target_speed": 0.5}


def job_key(*work: Any, later: list[Any]) -> str:
    """`later` is whatever else decides a job, and the first release did not know of."""
    text = json.dumps([*work, later] if later else work, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def counted_config(config: Config, training: Section | None = None) -> dict[str, Any]:
    counted: dict[str, Any] = {"version": 1, "scenario": config.scenario}
    for name, section in [*config, ("training", training)]:
        if isinstance(section, Section):
            table = f"flock {config.flock.model}" if name == "flock" else name
            counted |= {name: own} if (own := _counted(table, section)) else {}
        elif name not in (*counted, "training") and section != _default(Config, name):
            counted[name] = section
    # Each of these is the default of the class that it chooses.
    counted["flock"] = {**counted.get("flock", {}), "model": config.flock.model}
    counted["task"] = _ONCE_IN_EVERY_TASK | counted["task"]
    counted["reward"] = dict.fromkeys(_FIRST_KEYS["reward"].split(), 0.0) | counted.get(
        "reward", {}
    )
    counted["task"] |= {"kind": config.task.kind} if config.task.kind != "drive" else {}
    return counted


def counted_settings(policy: Policy) -> dict[str, Any]:
    """Those of a user's policy all count."""
    for name, source in POLICIES.items():
        if source is type(policy) and name not in POLICIES.records:
            return _counted(f"policy {name}", policy.settings)
    return dict(policy.settings.model_dump(mode="json"))


def corrections(policy: Policy) -> list[str]:
    """Why scores that the first release stored for this policy must not be used again."""
    if isinstance(policy, heuristics.Random):
        return ["draws for each episode"]
    if isinstance(policy, heuristics.Pathfinder) and policy.config.terrain.pen:
        return ["leaves the pen"]
    return []


def _counted(table: str, section: Section) -> dict[str, Any]:
    first, dumped = (
        _FIRST_KEYS.get(table, "").split(),
        section.model_dump(mode="json", by_alias=True),
    )
    stored = {key: field.alias or key for key, field in type(section).model_fields.items()}
    return {
        name: dumped[name]
        for key, value in section
        # A reward term that a task does not name has no weight, whatever its field's default.
        if (name := stored.get(key, key)) in first
        or value != (0 if table == "reward" else _default(type(section), key))
    }


def _default(kind: type[Section], key: str) -> Any:
    field = kind.model_fields.get(key)
    return field.get_default(call_default_factory=True) if field else NotImplemented
