"""`herding plan`"""

import dataclasses
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np

from herding_agents.cli.options import EnvOptions
from herding_agents.cli.output import output_folder
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import METRICS, metrics_of, score_trajectory
from herding_agents.evaluation.rollout import simulate
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.planning.objectives import objective_name, objective_value
from herding_agents.planning.plan import PLAN_FILE, Plan
from herding_agents.planning.search import check_plannable, find_plan, warm_starts
from herding_agents.planning.settings import PlanSettings
from herding_agents.policies.loading import check_policies, find_policy
from herding_agents.policies.registry import PolicyMaker
from herding_agents.tables import write_csv
from herding_agents.terminal import print_table, progress_bar
from herding_env import Config, InputError
from herding_env.config.fields import Section
from herding_env.drawing.recordings import check_count
from herding_env.drawing.replay import save_replay


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Search for the best open-loop actions from one start, and run them in LAMMPS."""

    seed: int | None = None
    """Draws the start. By default 0."""
    episodes: int | None = None
    """Plan for this many of the benchmark's starts instead, and give each policy's ratio to it."""
    compare: tuple[str, ...] | None = None
    """Policies to show beside the plan. By default its warm starts."""
    out: Path = Path("out/plan")
    """The folder to write to."""

    @classmethod
    def extra_sections(cls) -> dict[str, type[Section]]:
        return {"plan": PlanSettings}


def run(options: Options) -> None:
    config = options.load()
    settings = PlanSettings.parse(options.settings.get("plan"), section="plan")
    check_plannable(config, settings)
    rivals = warm_starts(config, settings) if options.compare is None else list(options.compare)
    check_policies(rivals, config)
    if options.episodes is not None and options.seed is not None:
        raise InputError("--episodes plans for the benchmark's starts, so it takes no --seed")
    # Found now, since a rival may be an earlier plan in the folder that is about to be cleared.
    makers = [find_policy(name) for name in rivals]
    with output_folder(options.out, "plan") as clear:
        if options.episodes is None:
            _plan_once(config, options.seed or 0, settings, makers, options.out, clear)
        else:
            seeds = benchmark_seeds(options.episodes)
            _plan_many(config, seeds, settings, makers, options.out, clear)


def _plan_once(
    config: Config,
    seed: int,
    settings: PlanSettings,
    rivals: list[PolicyMaker],
    out: Path,
    clear: Callable[[], None],
) -> None:
    check_count(["plan", *rivals])
    with progress_bar("Planning", 1) as advance:
        plan = find_plan(config, seed, settings, advance)
    clear()
    plan.save(out / PLAN_FILE)
    trajectories = [simulate(plan.policy, config, seed)]
    trajectories += [simulate(rival, config, seed) for rival in rivals]
    trajectories[0].save(out / "trajectory.npz")
    save_replay(trajectories, out / "replay.html")
    rows, metrics = [], metrics_of(config).values()
    for trajectory in trajectories:
        scores = score_trajectory(trajectory)
        cells = {own.label: format_score(own, scores[own.name]) for own in metrics}
        rows.append({"Policy": trajectory.policy, plan.objective: "", **cells})
        rows[-1][plan.objective] = f"{objective_value(trajectory, settings):.4g}"
    title = f"{config.scenario}, seed {seed}: the best plan found, from '{plan.origin}'"
    print_table(title, list(rows[0]), [list(row.values()) for row in rows])
    _note_failure(plan)
    print(f"Wrote {PLAN_FILE}, trajectory.npz and replay.html to {out}")
    print(f"It replays from the same start with --policy {shlex.quote(str(out / PLAN_FILE))}")


def _plan_many(
    config: Config,
    seeds: list[int],
    settings: PlanSettings,
    rivals: list[PolicyMaker],
    out: Path,
    clear: Callable[[], None],
) -> None:
    rows = []
    with progress_bar("Planning", len(seeds)) as advance:
        for episode, seed in enumerate(seeds):
            plan = find_plan(config, seed, settings, advance)
            if not episode:
                clear()
            plan.save(out / f"plan-{episode}.npz")
            _note_failure(plan)
            others = {
                own.name: objective_value(simulate(own, config, seed), settings) for own in rivals
            }
            rows.append({"episode": episode, "seed": seed, "plan": plan.value, **others})
            write_csv(out / "values.csv", rows)
    planned, lines = np.array([row["plan"] for row in rows]), []
    for name in ("plan", *(rival.name for rival in rivals)):
        values = np.array([row[name] for row in rows])
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(values == planned, 1.0, values / planned)
        summary = [f"{statistic(ratios):.2f}" for statistic in (np.median, np.min, np.max)]
        lines.append([name, f"{np.median(values):.4g}", *summary])
    median = f"Median {objective_name(config, settings).lower()}"
    columns = ["Policy", median, "Median ratio", "Least", "Most"]
    print_table(
        f"{config.scenario}: {len(seeds)} starts, against the best plan found", columns, lines
    )
    print(f"Wrote values.csv and a plan for each start to {out}")


def _note_failure(plan: Plan) -> None:
    if plan.objective == METRICS["delivery_time"].label and plan.value >= plan.config.task.horizon:
        print(f"For seed {plan.seed}, no plan was found that pens the flock within task.horizon.")
