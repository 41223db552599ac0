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
        trajectories = [Trajectory.load(file) for file in options.trajectories]
        for draft in drafts:
            _draw(trajectories, draft, options)
    print_written(options.out)


def _draw(trajectories: list[Trajectory], path: Path, options: Options) -> None:
    # Only now, as matplotlib is slow to import.
    from herding_env.drawing import animation, figures, poster, recordings, replay

    if options.until is not None:
        trajectories = [recordings.cut_at(run, options.until) for run in trajectories]
    videos = {".gif": animation.save_gif, ".mp4": animation.save_mp4}
    if path.suffix.lower() == ".html":
        replay.save_replay(trajectories, path)
    elif save_video := videos.get(path.suffix.lower()):
        save_video(
            trajectories, path, width=options.width, seconds=options.seconds, follow=options.follow
        )
    else:
        figures.save_figure(poster.poster(trajectories), path)
