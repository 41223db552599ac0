"""How a notebook shows a trajectory."""

import html

from herding_env.recording.trajectory import Trajectory


def replay_frame(trajectory: Trajectory) -> str:
    """The replay, in a frame that keeps its styles and keys to itself."""
    from herding_env.drawing.replay import replay_page  # Slow to import, and most envs never draw.

    page = html.escape(replay_page([trajectory]))
    return f'<iframe srcdoc="{page}" style="width: 100%; height: 720px; border: 0"></iframe>'
