"""`herding draw`"""

import dataclasses
from pathlib import Path

import tyro

from herding_agents.terminal import print_written
from herding_env import InputError, Trajectory
from herding_env.recording.output import output_files

_SUFFIXES = (".png", ".svg", ".pdf", ".gif", ".mp4", ".html")


@dataclasses.dataclass(kw_only=True)
class Options:
    """Make a poster, a video or a replay from saved trajectories. Several appear side by side."""

    trajectories: tyro.conf.Positional[tuple[Path, ...]]
    """Files such as the trajectory.npz that `herding simulate` writes."""
    out: tuple[Path, ...] = (Path("out/poster.png"),)
    """Files to write: a poster (.png, .svg, .pdf), a video (.gif, .mp4) or a replay (.html)."""
    until: float | None = None
    """Show the episodes only up to this time."""
    width: int = 440
    """Of each panel of a video, in pixels."""
    seconds: float = 10.0
    """How long a video plays."""
    follow: bool = False
    """Let a video's view travel with the flock."""


def run(options: Options) -> None:
    for path in options.out:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"cannot draw {path}: its name must end in {', '.join(_SUFFIXES)}")
    with output_files(options.out, "draw") as drafts:
        runs = [Trajectory.load(file) for file in options.trajectories]
        # Only now, as matplotlib is slow to import.
        from herding_env.drawing import animation, figures, poster, recordings, replay

        if options.until is not None:
            runs = [recordings.cut_at(run, options.until) for run in runs]
        videos = {".gif": animation.save_gif, ".mp4": animation.save_mp4}
        for draft in drafts:
            if draft.suffix.lower() == ".html":
                replay.save_replay(runs, draft)
            elif save := videos.get(draft.suffix.lower()):
                save(
                    runs, draft, width=options.width, seconds=options.seconds, follow=options.follow
                )
            else:
                figures.save_figure(poster.poster(runs), draft)
    print_written(options.out)
