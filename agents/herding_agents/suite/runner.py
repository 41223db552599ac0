"""Running policies on the suite's levels, as a sweep's jobs."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from herding_agents.evaluation.entrants import Entrant, Policies, enter
from herding_agents.evaluation.episodes import EpisodeError
from herding_agents.evaluation.metrics import score
from herding_agents.evaluation.rollout import CurveRecorder
from herding_agents.policies.base import Policy
from herding_agents.policies.registry import PolicyMaker
from herding_agents.suite import levels as suite_levels
from herding_agents.suite.levels import TEST_LEVELS, Level, LevelSet, family_config
from herding_agents.suite.results import FILES, Misfit, Outcome, SuiteResults, save_results
from herding_agents.sweep.running.jobs import Failure, Job, JobResult, Success
from herding_agents.sweep.running.packing import JobPacker
from herding_agents.sweep.running.user_code import UnsendableError
from herding_agents.sweep.running.workers import check_workers
from herding_agents.sweep.storing import JobStore, fail_edited
from herding_env import HerdingError
from herding_env.identity.reads import digest
from herding_env.recording.output import output_folder
from herding_env.recording.storage import PathLike

# Enough for a batch to pay, and few enough that an interruption loses little.
_JOB_LEVELS = 50


def run_suite(
    policies: Policies,
    out: PathLike | None = None,
    *,
    families: Iterable[str] | None = None,
    levels: int = TEST_LEVELS,
    seed: int | None = None,
    validation: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> SuiteResults:
    """Scores policies on the suite. By default the levels are the test set.

    Args:
        policies: As in `run_benchmark`. An object that cannot be pickled runs in this process.
        out: A folder for the results and the report. Running into it again resumes.
        families: Some of them, in place of all ten.
        levels: How many of each family, with evenly spaced difficulties.
        seed: Draws other levels than the test set's.
        validation: Takes the levels that are meant for tuning, and for choosing among policies.
        workers: Processes on this machine. By default one for each core that it may use.
        scheduler: The address of a Dask scheduler to run on instead.
        progress: Is called with the number of episodes that have ended since its last call.
    """
    chosen = LevelSet.of(families, levels, seed, validation)
    check_workers(workers, scheduler)
    entrants = enter(policies, lambda maker: _try_out(maker, chosen))
    run = _Run(chosen, workers, scheduler, progress or (lambda _: None))
    if out is None:
        with tempfile.TemporaryDirectory(prefix="herding-suite-") as scratch:
            return run.complete(entrants, JobStore(Path(scratch)))
    from herding_agents.suite.report import save_report  # Workers need no matplotlib.

    with output_folder(out, "suite", FILES) as output:
        results = run.complete(entrants, JobStore(Path(out)))
        save_results(results, output.draft)
        save_report(results, output.draft)
    return results


def _try_out(maker: PolicyMaker, levels: LevelSet) -> Policy | None:
    for family in levels.by_family:
        with contextlib.suppress(HerdingError):
            return maker.try_in(family_config(family))
    return None


@dataclasses.dataclass(frozen=True)
class _Run:
    levels: LevelSet
    workers: int | None
    scheduler: str | None
    progress: Callable[[int], object]

    def complete(self, entrants: list[Entrant], store: JobStore) -> SuiteResults:
        packer = JobPacker([], lambda _: ())
        found: list[dict[str, Outcome]] = [{} for _ in entrants]
        parts: dict[tuple[int, str], list[Job]] = {}
        for index, entrant in enumerate(entrants):
            for family, levels in self.levels.by_family.items():
                try:
                    parts[index, family] = _jobs(packer, entrant, levels)
                    continue
                except UnsendableError:
                    if self.scheduler:
                        raise
                    found[index][family] = _run_here(entrant.maker, levels)
                except HerdingError as error:
                    found[index][family] = Misfit(str(error))
                self.progress(len(levels))
        jobs = {job.key: job for part in parts.values() for job in part}
        ended, told = store.load(jobs.values()), set[str]()

        def tell(_: int = 0) -> None:
            new = [job for part in parts.values() for job in part if job.key in ended.keys() - told]
            told.update(ended)
            self.progress(sum(len(job.seeds) for job in new))

        tell()
        store.complete(ended, lambda: [*jobs.values()], self.workers, self.scheduler, tell)
        fail_edited(jobs.values(), ended)
        for (index, family), part in parts.items():
            found[index][family] = _joined([ended[job.key] for job in part])
        return SuiteResults(self.levels, entrants, found)


def _jobs(packer: JobPacker, entrant: Entrant, levels: list[Level]) -> list[Job]:
    maker, config = entrant.maker, family_config(levels[0].family)
    if entrant.is_named:
        whole = packer.benchmark_job(maker.name, config, {})
    else:  # Under a name that is no other policy's, and that spells no settings.
        whole = packer.benchmark_job(f"{maker.name.replace(':', ' ')} (object)", config, {}, maker)
    jobs = []
    for first in range(0, len(levels), _JOB_LEVELS):
        _, difficulties, seeds = zip(*levels[first : first + _JOB_LEVELS], strict=True)
        key = digest(repr([whole.key, suite_levels.VERSION, difficulties, seeds]).encode())
        jobs.append(dataclasses.replace(whole, key=key, seeds=[*seeds], difficulties=difficulties))
    return jobs


def _run_here(maker: PolicyMaker, levels: list[Level]) -> Outcome:
    families, difficulties, seeds = zip(*levels, strict=True)
    recorder = CurveRecorder(maker, family_config(families[0]), seeds, difficulties=difficulties)
    try:
        return score(recorder.record(keeps_actions=False))
    except EpisodeError as error:
        return Failure(str(error))


def _joined(results: list[JobResult]) -> Outcome:
    if failures := [one for one in results if isinstance(one, Failure)]:
        return failures[0]
    scores = [one.scores for one in results if isinstance(one, Success)]
    return {name: np.concatenate([part[name] for part in scores]) for name in scores[0]}
