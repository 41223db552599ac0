"""Registered things in the form that job keys count them in, which is that of format version 2.

A key holds the digest of a pickle, and so must not follow herding's classes as they change.
"""

import contextlib
import functools
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from herding_env import metrics
from herding_env.mdp.rewards import RewardTerm
from herding_env.observations import observer


class Observation(NamedTuple):
    function: object
    parts: object
    per_dog: bool


class Metric:
    FIELDS = "name", "label", "score", "statistic", "better", "of_step", "is_headline", "definition"


class EpisodeCurves:
    def over_time(self) -> None: ...


# These names are part of the stored keys, and no imports.
Observation.__module__ = "herding_env.tasks.observations"
Metric.__module__ = "herding_agents.evaluation.scoring"
EpisodeCurves.__module__ = EpisodeCurves.over_time.__module__ = "herding_agents.evaluation.curves"


@contextlib.contextmanager
def stored_form(thing: Any) -> Iterator[object]:
    """It can be pickled only inside the block, where its classes are under their stored names."""
    if isinstance(thing, RewardTerm):
        thing = getattr(thing.function, "py_func", thing.function)
    elif isinstance(thing, observer.Observation):
        thing = Observation(thing.function, thing.parts, thing.per_dog)
    elif isinstance(thing, metrics.Metric) and thing.of_step:
        fields = {name: getattr(thing, name) for name in Metric.FIELDS}
        fields["score"] = functools.partial(EpisodeCurves.over_time, **fields["score"].keywords)
        vars(thing := Metric()).update(fields)
    with contextlib.ExitStack() as undo:
        for kind in (Observation, Metric, EpisodeCurves):
            if present := sys.modules.get(name := kind.__module__):
                undo.callback(sys.modules.__setitem__, name, present)
            sys.modules[name] = ModuleType(name)
            setattr(sys.modules[name], kind.__name__, kind)
            undo.callback(sys.modules.pop, name)
        yield thing
