"""What went into a result. Two are pooled, reused or resumed only if all of it is the same.

That is the config, how far a run got, and a `Plugin` record of each function, class, wrapper or
network from outside herding.
"""

import functools
import inspect
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from herding_env.identity import values
from herding_env.identity.reads import (
    ON_IMPORT,
    READS,
    SOURCES,
    UNWATCHED,
    digest,
    file_digest,
    is_within,
    users_path,
)
from herding_env.identity.sources import Source, mentions, sources_behind

WRAPPER = "wrapper"
INITIAL_POLICY = "initial policy"

# Libraries open these from compiled code, unseen, so a module's strings stand in for its reads.
_READ_UNSEEN = re.compile(r"[^\0]+\.(h5|hdf5|nc|onnx|parquet|pt|pth|safetensors|so|sqlite)")
_ANY_FILE = re.compile(r"[^\0]+\.\w+")


class Plugin(TypedDict):
    """The record of something from outside herding."""

    kind: str
    name: str
    source: str
    """What to import to get it: a file or a module."""
    digest: str
    """Of all its parts."""
    parts: NotRequired[dict[str, str]]
    """The digest of each module and data file, by its path from the folder that `source` is
    imported from, and of what is in no file, by a word in brackets. New in format version 3."""


def describe(kind: str, name: str, thing: object, ignored: Iterable[str] = ()) -> Plugin | None:
    """The record of a user's function, class or object, or None for one of herding's own.

    `ignored` are variables of its script that do not count. A wrapper always has a record.
    """
    code = definition(thing)
    is_ours = is_within(code.__module__)
    if is_ours and kind != WRAPPER:
        return None
    module = sys.modules.get(code.__module__)
    file = Path(getattr(module, "__file__", None) or "").resolve()
    source, parts = "herding" if is_ours else code.__module__, {}
    if is_ours:
        written = ""
    elif str(file) in SOURCES or file.is_file():
        written = digest(SOURCES.get(str(file)) or file.read_bytes())
        in_package = getattr(module, "__package__", None) and source != "__main__"
        source = source if in_package else str(file)
        if not users_path(str(file)):
            parts = {"(module)": written, "(package)": _package_digest(source.split(".")[0])}
        elif not in_package:
            parts = {file.name: written}
    else:
        written = parts["(code)"] = digest(values.bytecode(code))
    held = [item for item in values.script_globals(code).items() if item[0] not in ignored]
    if held or kind == WRAPPER or thing is not code or getattr(code, "__closure__", None):
        contents = [(variable, values.contents(value)) for variable, value in held]
        texts = map(values.bound_values, [thing, *contents])
        parts["(values)"] = digest(" ".join([written, *texts]).encode())
    # A notebook has no file whose imports could be followed.
    origins = [source, *(getattr(inspect.getmodule(value), "__name__", "") for _, value in held)]
    record = Plugin(kind=kind, name=name, source=source, digest="", parts=parts)
    return updated(with_modules(record, sources_behind(origins, as_run=True)))


def describe_file(kind: str, path: Path) -> Plugin:
    """The record of a network or other file that a result depends on."""
    return Plugin(kind=kind, name=path.name, source=str(path), digest=digest(path.read_bytes()))


def definition(thing: Any) -> Any:
    """The function or class behind a partial, a decorator or an object."""
    code = inspect.unwrap(getattr(thing, "func", thing))
    code = getattr(code, "__func__", code)
    return code if inspect.isclass(code) or inspect.isfunction(code) else type(code)


def with_modules(record: Plugin, modules: Iterable[Source]) -> Plugin:
    """With these modules among its parts, and the files that they are known to need."""
    files: dict[str, str] = {}
    for module in (module for module in modules if module.content):
        files[module.path] = digest(module.content)
        places = [*ON_IMPORT.intersection(READS.get(module.path, ()))]
        pattern = _ANY_FILE if module.path in UNWATCHED else _READ_UNSEEN
        for name in filter(pattern.fullmatch, mentions(module.content)[1]):
            places += [os.path.realpath(up / name) for up in (Path(), Path(module.path).parent)]
        files |= {place: found for place in places if (found := file_digest(place))}
    return _with_files(record, files)


def updated(record: Plugin) -> Plugin:
    """With what its code has imported and read by now: some files are read only as it runs."""
    if "parts" not in record:
        return record
    paths = [record["source"], *file_parts(record)]
    reads = {file: part for path in paths for file, part in READS.get(path, {}).items()}
    return _with_files(record, reads | {p: digest(SOURCES[p]) for p in paths if p in SOURCES})


def file_parts(record: Plugin) -> dict[str, str]:
    """The digest of each of its modules and data files, by the whole path."""
    folder, parts = folder_of(record["source"]), record.get("parts", {})
    return {str(folder / name): part for name, part in parts.items() if not name.startswith("(")}


def changes(stored: Plugin, now: Plugin) -> list[str]:
    """The parts of a stored record that are different now. With none, its run may go on."""
    parts = now.get("parts", {})
    if "parts" not in stored:  # Its digest is of one part.
        return [] if stored["digest"] in (now["digest"], *parts.values()) else [now["source"]]
    folder = folder_of(now["source"])
    # Any other file is read as the code runs, and so will be as it is on the disk.
    loaded = {
        name: part
        for name, part in parts.items()
        if name.startswith("(") or name.endswith(".py") or str(folder / name) in ON_IMPORT
    }
    found = {name: loaded.get(name) or file_digest(folder / name) for name in stored["parts"]}
    added = [name for name in loaded if name not in found and str(folder / name) in ON_IMPORT]
    return [name for name, part in stored["parts"].items() if found[name] != part] + added


def merged(earlier: Sequence[Plugin], now: Iterable[Plugin]) -> list[Plugin]:
    """A run's records, brought up to date. A plug-in that has changed keeps both versions."""
    records = list(earlier)
    for record in map(updated, now):
        same = [old for old in records if _label(old) == _label(record)]
        if record in same[-1:]:
            continue
        if not same or changes(same[-1], record):
            records.append(record)
        elif "parts" in same[-1] and len(record.get("parts", ())) > len(same[-1]["parts"]):
            records[records.index(same[-1])] = record
    return records


def versions(records: Iterable[Plugin]) -> dict[str, str]:
    """The digest of each plug-in, by its kind and name. An edit during a run gives it several."""
    found: dict[str, str] = {}
    for record in records:
        found[_label(record)] = f"{found.get(_label(record), '')} {record['digest']}".strip()
    return found


def recipe(
    experiment: Mapping[str, Any], records: Iterable[Plugin], stopped_at: int | None = None
) -> dict[str, Any]:
    """What is equal for runs that are seeds of one method.

    Args:
        experiment: The run's config, with its `training` section.
        records: The run's.
        stopped_at: The step at which it stands, if that is short of the planned ones.
    """
    plugins = versions(records)
    # An initial network counts by its content, wherever it lay.
    apart = ["seed", "init"] if any(key.startswith(INITIAL_POLICY) for key in plugins) else ["seed"]
    training = {key: value for key, value in experiment["training"].items() if key not in apart}
    unfinished = {} if stopped_at is None else {"stopped_at": stopped_at}
    return {**experiment, "training": training, "plugins": plugins, **unfinished}


def user_files(records: Iterable[Plugin]) -> dict[str, bytes]:
    """The modules, as they were run, and data files of these plug-ins, by their part's name."""
    files = {}
    for record in map(updated, records):
        folder = f"{folder_of(record['source'])}/"
        for path in file_parts(record):
            if path in SOURCES or Path(path).is_file():
                content = SOURCES[path] if path in SOURCES else Path(path).read_bytes()
                files[path.removeprefix(folder)] = content
    return files


def is_outdated(modules: Iterable[Source]) -> bool:
    """Whether one of these modules, or a file that it has read, has been edited since."""
    used = {module.path: digest(module.content) for module in modules if module.content}
    reads = {file: part for path in used for file, part in READS.get(path, {}).items()}
    return any(file_digest(path) != part for path, part in (used | reads).items())


def _label(record: Plugin) -> str:
    return f"{record['kind']} {record['name']}"


def _with_files(record: Plugin, files: Mapping[str, str]) -> Plugin:
    folder = f"{folder_of(record['source'])}/"
    parts = record["parts"] | {path.removeprefix(folder): part for path, part in files.items()}
    named = sorted(f"{Path(name).name} {part}" for name, part in parts.items())
    whole = next(iter(parts.values())) if len(parts) == 1 else digest(" ".join(named).encode())
    return {**record, "digest": whole, "parts": parts}


def folder_of(source: str) -> Path:
    """The folder that `source` is imported from."""
    if source.endswith(".py"):
        return Path(source).parent
    package = sys.modules.get(source.partition(".")[0])
    return Path(next(iter(getattr(package, "__path__", ())), "/")).resolve().parent


@functools.cache
def _package_digest(name: str) -> str:
    folders = getattr(sys.modules.get(name), "__path__", ())
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return digest(b"".join(map(Path.read_bytes, files)))
