"""`herding plan`"""

import dataclasses
import shlex
from pathlib import Path

import numpy as np

from herding_agents.cli.options import EnvOptions
from herding_agents.cli.simulate import score_cells
from herding_agents.evaluation.rollout import simulate
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.planning.objectives import DeliveryTime, objective_of
from herding_agents.planning.plan import PLAN_FILE, Plan
from herding_agents.planning.search import check_plannable, find_plan, warm_starts
from herding_agents.planning.settings import PlanSettings
from herding_agents.policies.loading import check_policies, find_policy
from herding_agents.policies.registry import PolicyMaker
from herding_agents.tables import write_csv
from herding_agents.terminal import print_rows, print_table, print_written, progress_bar
from herding_env import Config, InputError
from herding_env.config.schema.fields import Section
from herding_env.drawing.recordings import check_count
from herding_env.drawing.replay import save_replay
from herding_env.recording.output import Output, output_folder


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
    makers = [find_policy(name) for name in rivals]
    read = [*rivals, *(settings.warm_starts or ())]
    inputs = [*read, *(f"{name}/{PLAN_FILE}" for name in read)]
    if options.episodes is None:
        names = [PLAN_FILE, "trajectory.npz", "replay.html"]
        with output_folder(options.out, "plan", names, inputs) as output:
            _plan_once(config, options.seed or 0, settings, makers, output)
        print(f"Replay it with --policy {shlex.quote(str(options.out / PLAN_FILE))}")
    else:
        seeds = benchmark_seeds(options.episodes)
        names = ["values.csv", *(f"plan-{episode}.npz" for episode in range(len(seeds)))]
        with output_folder(options.out, "plan", names, inputs) as output:
            _plan_many(config, seeds, settings, makers, output)
    print_written(output.written)


def _plan_once(
    config: Config, seed: int, settings: PlanSettings, rivals: list[PolicyMaker], out: Output
) -> None:
    check_count(["plan", *rivals])
    with progress_bar("Planning", 1) as advance:
        plan = find_plan(config, seed, settings, advance)
    plan.save(out.draft / PLAN_FILE)
    out.keep_unfinished = True
    trajectories = [simulate(policy, config, seed) for policy in (plan.policy, *rivals)]
    trajectories[0].save(out.draft / "trajectory.npz")
    save_replay(trajectories, out.draft / "replay.html")
    rows = []
    for trajectory in trajectories:
        rows.append({"Policy": trajectory.policy, plan.objective: "", **score_cells(trajectory)})
        rows[-1][plan.objective] = f"{objective_of(config, settings).value(trajectory):.4g}"
    print_rows(f"{config.scenario}, seed {seed}: the best plan found, from '{plan.origin}'", rows)
    _note_failure(plan)


def _plan_many(
    config: Config, seeds: list[int], settings: PlanSettings, rivals: list[PolicyMaker], out: Output
) -> None:
    rows, objective = [], objective_of(config, settings)
    with progress_bar("Planning", len(seeds)) as advance:
        for episode, seed in enumerate(seeds):
            plan = find_plan(config, seed, settings, advance)
            plan.save(out.draft / f"plan-{episode}.npz")
            out.keep_unfinished = True
            _note_failure(plan)
            others = {one.name: objective.value(simulate(one, config, seed)) for one in rivals}
            rows.append({"episode": episode, "seed": seed, "plan": plan.value, **others})
            write_csv(out.draft / "values.csv", rows)
    planned, lines = np.array([row["plan"] for row in rows]), []
    for name in ("plan", *(rival.name for rival in rivals)):
        values = np.array([row[name] for row in rows])
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(values == planned, 1.0, values / planned)
        summary = [f"{statistic(ratios):.2f}" for statistic in (np.median, np.min, np.max)]
        lines.append([name, f"{np.median(values):.4g}", *summary])
    median = f"Median {objective.name.lower()}"
    title = f"{config.scenario}: {len(seeds)} starts, against the best plan found"
    print_table(title, ["Policy", median, "Median ratio", "Least", "Most"], lines)


def _note_failure(plan: Plan) -> None:
    if plan.objective == DeliveryTime.name and plan.value >= plan.config.task.horizon:
        print(f"For seed {plan.seed}, no plan was found that pens the flock within task.horizon.")
