"""`herding curves`"""

import dataclasses
from pathlib import Path

import tyro

from herding_agents.sweep import learning_curves
from herding_agents.tables import write_csv
from herding_agents.terminal import print_written
from herding_env import InputError
from herding_env.recording.output import output_files

_SUFFIXES = (".pdf", ".svg", ".png", ".csv")


@dataclasses.dataclass(kw_only=True)
class Options:
    """Draw learning curves: the mean over each method's seeds, in its 95 % interval."""

    folders: tyro.conf.Positional[tuple[str, ...]]
    """Run folders, or those of sweeps. To name methods yourself, write each as NAME=FOLDER."""
    metrics: tuple[str, ...] = ()
    """Columns of evaluations.csv, each for a panel. By default the task's first two."""
    reference: str = "auto"
    """A policy to draw as a level line, or none. By default the task's baseline."""
    out: tuple[Path, ...] = (Path("out/curves.pdf"),)
    """Files to write: the figure (.pdf, .svg, .png), or its numbers (.csv)."""


def run(options: Options) -> None:
    for path in options.out:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"cannot write {path}: its name must end in {', '.join(_SUFFIXES)}")
    reference = None if options.reference.lower() == "none" else options.reference
    with output_files(dict.fromkeys(options.out), "curves") as drafts:
        curves = learning_curves(_named(options.folders), options.metrics or None, reference)
        from herding_env.drawing.figures import save_figure  # Matplotlib is slow to import.

        for draft in drafts:
            if draft.suffix.lower() == ".csv":
                write_csv(draft, curves.rows())
            else:
                save_figure(curves.figure(), draft)
    for method in curves.methods:
        print(f"{method.label}, to step {method.steps[-1]:,.0f}")
    print_written(options.out)


def _named(words: tuple[str, ...]) -> list[str] | dict[str, list[Path]]:
    """A path that exists is whole. Otherwise the name ends at the first = that a folder follows."""
    named: dict[str, list[Path]] = {}
    for word in words:
        if "=" in word and not Path(word).exists():
            cuts = [at for at, sign in enumerate(word) if sign == "="]
            cut = next((at for at in cuts if Path(word[at + 1 :]).exists()), cuts[-1])
            named.setdefault(word[:cut], []).append(Path(word[cut + 1 :]).expanduser())
    if named and sum(map(len, named.values())) < len(words):
        raise InputError("write either every folder as NAME=FOLDER, or none")
    return named or list(words)
