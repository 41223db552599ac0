"""The colours of every picture and page.

The hues are Okabe and Ito's (Color Universal Design, 2008), which colour-blind readers can tell
apart. A hue stands for a policy: its dogs, their trails and its curves. Sheep are neutral.
"""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Palette:
    page: str
    paper: str
    ground: str
    ink: str
    muted: str
    rule: str
    sheep: str
    marked: str
    wall: str
    rock: str
    target: str
    pen: str
    danger: str
    danger_zone: str
    policies: tuple[str, ...]

    def policy(self, index: int) -> str:
        return self.policies[index % len(self.policies)]

    def __getitem__(self, name: str) -> str:
        """A colour by one of the names of `named`."""
        index = name.removeprefix("policy")
        return self.policy(int(index)) if index.isdigit() else str(getattr(self, name))

    def named(self) -> dict[str, str]:
        """Every colour by its name, with the policies' as `policy0`, `policy1`, …"""
        colours = dataclasses.asdict(self)
        policies = colours.pop("policies")
        return colours | {f"policy{index}": colour for index, colour in enumerate(policies)}


LIGHT = Palette(
    page="#f3f2ed",
    paper="#ffffff",
    ground="#fafaf6",
    ink="#1c2127",
    muted="#626a73",
    rule="#e2e1da",
    sheep="#39424e",
    marked="#9b30d9",
    wall="#6f6a60",
    rock="#dcd8cd",
    target="#009e73",
    pen="#e2f2ea",
    danger="#b3123a",
    danger_zone="#f9e3e6",
    policies=("#d55e00", "#0072b2", "#cc79a7", "#e69f00", "#56b4e9", "#1c2127"),
)
DARK = Palette(
    page="#0f1216",
    paper="#191d23",
    ground="#14181d",
    ink="#e9ebee",
    muted="#9aa3ad",
    rule="#2b313a",
    sheep="#e6e4dc",
    marked="#c58af9",
    wall="#9b968a",
    rock="#33353a",
    target="#1fbf92",
    pen="#152b28",
    danger="#f0607e",
    danger_zone="#33191f",
    policies=("#f5802a", "#3d9be0", "#dd8fba", "#f0e442", "#a5dcfa", "#e9ebee"),
)
