"""The users' code that a run was made with, and the check that it is resumed with the same."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from herding_env import InputError
from herding_env.plugins import Plugin, describe

WRAPPER = "wrapper"


def wrapper_record(wrapper: Callable[..., object] | None) -> list[Plugin]:
    """Its record, if there is one. The digest also covers the plain values bound to it."""
    if wrapper is None:
        return []
    code = getattr(wrapper, "func", wrapper)
    name = getattr(code, "__name__", type(code).__name__)
    own = Plugin(kind=WRAPPER, name=name, source="herding", digest="")
    record = describe(WRAPPER, name, wrapper) or own
    bound = f"{record['digest']} {_bound_values(wrapper)}".encode()
    return [{**record, "digest": hashlib.sha256(bound).hexdigest()[:16]}]


def _bound_values(value: object, depth: int = 4) -> str:
    """A text of what a partial, a closure or an object holds, which is alike in every process."""
    if isinstance(value, int | float | str | None):
        return repr(value)
    if not depth:
        return ""
    if isinstance(value, list | tuple | dict):
        items = value.items() if isinstance(value, dict) else value
        return " ".join(_bound_values(item, depth - isinstance(value, list)) for item in items)
    if hasattr(value, "tolist") and not isinstance(value, type):
        return repr(value.tolist())
    parts = [getattr(value, name, None) for name in ("__qualname__", "args", "keywords")]
    if code := getattr(value, "__code__", None):
        cells = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        parts += [code.co_code.hex(), code.co_names, code.co_consts, cells]
        parts.append(getattr(value, "__defaults__", None))
    elif callable(value) and not isinstance(value, type):
        parts.append(vars(value) if hasattr(value, "__dict__") else None)
    return _bound_values(tuple(parts), depth - 1)


def check_unchanged(
    recorded: Sequence[Plugin], now: Sequence[Plugin], run: Path, accept_changes: bool
) -> None:
    """Raises `InputError` unless a run's plug-ins and its wrapper are those of its last launch."""
    before, after = ([own for own in side if own["kind"] == WRAPPER] for side in (recorded, now))
    if before and not after:
        raise InputError(
            f"{run} was trained with the wrapper '{before[-1]['name']}' of {before[-1]['source']}; "
            "resume it from Python, with resume(folder, wrapper=...)"
        )
    if after and not before:
        raise InputError(f"{run} was trained with no wrapper; start from it with training.init")
    for record in () if accept_changes else now:
        same_kind = [own for own in recorded if own["kind"] == record["kind"]]
        earlier = (
            before if record in after else [o for o in same_kind if o["name"] == record["name"]]
        )
        if not earlier or earlier[-1]["digest"] != record["digest"]:
            raise InputError(
                f"the {record['kind']} '{record['name']}' of {record['source']} has changed since "
                f"{run} was trained. To go on with the new code, add --accept-changes, or in "
                "Python accept_changes=True"
            )
