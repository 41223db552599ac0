"""What a command writes. It replaces only files that it wrote, and only with a whole new set.

The new files go to a hidden draft folder, and change places with the earlier ones at the end. A
manifest of their digests lets the next run tell them from anyone else's, and from edited ones.
"""

import contextlib
import dataclasses
import glob
import hashlib
import os
import uuid
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from herding_env.errors import InputError
from herding_env.recording import storage
from herding_env.recording.storage import LOCK_FILE, PathLike

MANIFESTS = ".herding"

# Formats 1 and 2 had no manifest. A file that holds these bytes shows whose folder it is.
_MARKS = {
    "benchmark": ("summary.json", b'"herding-summary"'),
    "export": ("in.herding", b"# herding: scenario"),
    "fit": ("scenario.yaml", b"by `herding fit`"),
    "plan": ("plan*.npz", b"planned_actions.npy"),
    "simulate": ("trajectory.npz", b"sheep_positions.npy"),
    "sweep": ("sweep.json", b'"herding-sweep"'),
}


@contextlib.contextmanager
def output_folder(
    folder: PathLike, command: str, names: Iterable[str], inputs: Iterable[PathLike | None] = ()
) -> Iterator["Output"]:
    """Locks `folder`. What the block writes to `output.draft` replaces the command's last output.

    Args:
        folder: Is made if need be, and may hold other files.
        command: Whose output this is, such as "benchmark".
        names: Those that this run may write, or glob patterns. A clash is refused at once.
        inputs: Files that this run reads, which it must therefore leave.
    """
    path = Path(folder)
    lock = storage.exclusive(path, "at work")
    with _making(path), lock, _drafting(path, command, command, names, inputs) as output:
        yield output


@contextlib.contextmanager
def output_files(paths: Iterable[PathLike], command: str) -> Iterator[list[Path]]:
    """Yields a draft for each of `paths`, under the same name. They move in when the block ends."""
    with contextlib.ExitStack() as stack:
        drafts = []
        for path in map(Path, paths):
            stack.enter_context(_making(path.parent))
            manifest, names = f"{command}-{path.name}", [glob.escape(path.name)]
            output = stack.enter_context(_drafting(path.parent, command, manifest, names))
            drafts.append(output.draft / path.name)
        yield drafts


@dataclasses.dataclass
class Output:
    """One run's files on their way into `folder`."""

    folder: Path
    command: str
    manifest: Path
    inputs: set[Path]
    scratch: Path
    keep_unfinished: bool = False
    """Set it once the draft is worth keeping, should the command then fail or be stopped."""
    written: list[Path] = dataclasses.field(default_factory=list)
    """Where the files are, after the block."""
    unproven: set[Path] = dataclasses.field(default_factory=set)
    """What a release with no manifest left under this run's names. It is moved aside."""

    @property
    def draft(self) -> Path:
        """The folder to write to. It is made late, so that a killed command seldom leaves one."""
        (self.scratch / "draft").mkdir(parents=True, exist_ok=True)
        return self.scratch / "draft"

    def replaceable(self) -> set[Path]:
        """The earlier files that are still as this command wrote them."""
        digests = _read_manifest(self.manifest)
        listed = (path for path in self.folder.iterdir() if path.name in digests)
        unchanged = (path for path in listed if _digest(path) == digests[path.name])
        return {path for path in unchanged if path.resolve() not in self.inputs}

    def check(self, paths: Iterable[Path]) -> set[Path]:
        """Refuses a clash. Returns those of `paths` that a release with no manifest left there."""
        taken = {path for path in paths if os.path.lexists(path)} - self.replaceable()
        if read := [path for path in taken if path.resolve() in self.inputs]:
            raise InputError(f"{read[0]} is an input, and is never replaced; choose another --out")
        if taken and not self._is_from_before_manifests(taken):
            raise InputError(
                f"{self.folder.absolute()} already holds {', '.join(sorted(p.name for p in taken))}"
                f", which `herding {self.command}` did not write or which changed since; move "
                f"{'them' if len(taken) > 1 else 'it'} away, or choose another --out"
            )
        return taken

    def commit(self) -> None:
        """Swaps the draft in. After a failure or Ctrl-C midway, every file is back where it was."""
        drafts = sorted(self.draft.iterdir())
        if not drafts:
            return
        self.written = [self.folder / draft.name for draft in drafts]
        try:
            unproven = self.check([*self.written, *self.unproven])
        except InputError as error:  # The file came while we worked.
            rescue = self.draft.replace(self.folder / f"new-{uuid.uuid4().hex[:8]}")
            raise InputError(f"{error}. The new files are in {rescue}") from None
        digests = {draft.name: _digest(draft) for draft in drafts}
        storage.save_json(self.scratch / "manifest", "manifest", {"sha256": digests})
        earlier = self.replaceable()
        aside = self.folder / f"earlier-{uuid.uuid4().hex[:8]}"
        moves = [(path, aside / path.name) for path in earlier | unproven]
        moves += zip(drafts, self.written, strict=True)
        with _making(self.manifest.parent), _making(aside):
            _move_all_or_none([*moves, (self.scratch / "manifest", self.manifest)])
            for path in earlier:
                (aside / path.name).unlink()
        if unproven:
            warnings.warn(f"the files of an earlier release were moved to {aside}", stacklevel=1)

    def commit_unfinished(self) -> Path:
        """Part of a result never replaces an earlier one. Returns the folder that it went to."""
        names = [*_read_manifest(self.manifest), *(path.name for path in self.draft.iterdir())]
        if not any(os.path.lexists(self.folder / name) for name in names):
            self.commit()
            return self.folder
        with output_folder(self.folder / "unfinished", self.command, []) as output:
            self.draft.replace(output.draft)
        return output.folder

    def _is_from_before_manifests(self, taken: set[Path]) -> bool:
        if self.command not in _MARKS or self.manifest.exists():
            return False
        manifests = self.manifest.parent.glob("*.json")
        listed = {name for manifest in manifests for name in _read_manifest(manifest)}
        pattern, mark = _MARKS[self.command]
        marked = (mark in path.read_bytes() for path in self.folder.glob(pattern) if path.is_file())
        return any(marked) and not any(path.name in listed for path in taken)


@contextlib.contextmanager
def _drafting(
    folder: Path,
    command: str,
    manifest: str,
    names: Iterable[str],
    inputs: Iterable[PathLike | None] = (),
) -> Iterator[Output]:
    read = {Path(path).expanduser().resolve() for path in inputs if path}
    with storage.temporary_beside(folder / command) as scratch:
        output = Output(folder, command, folder / MANIFESTS / f"{manifest}.json", read, scratch)
        output.unproven = output.check(path for name in names for path in folder.glob(name))
        try:
            try:
                yield output
            except BaseException as error:
                is_disk = isinstance(error, OSError) and not isinstance(error, BrokenPipeError)
                if output.keep_unfinished and not is_disk and any(output.draft.iterdir()):
                    error.add_note(f"What was finished is in {output.commit_unfinished()}")
                raise
            output.commit()
        except OSError as error:
            if str(error.filename).startswith(str(scratch)):  # Name the place that the user knows.
                error.filename = str(folder / Path(error.filename).name)
            raise


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    try:
        for source, destination in moves:
            source.replace(destination)
    except BaseException:
        if os.path.lexists(moves[-1][0]):  # Or else the last move was made, and with it all.
            for source, destination in reversed(moves):
                if not os.path.lexists(source):
                    destination.replace(source)
        raise


@contextlib.contextmanager
def _making(folder: Path) -> Iterator[None]:
    """Makes `folder` and its parents, which stay only if something is left in them."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if new and list(folder.iterdir()) == [folder / LOCK_FILE]:
                (folder / LOCK_FILE).unlink()
            for path in new:
                path.rmdir()


def _read_manifest(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    with storage.reading(path):
        return dict(storage.load_json(path, "manifest")["sha256"])


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
