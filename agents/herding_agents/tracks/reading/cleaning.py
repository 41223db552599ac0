"""A tracker's mistakes: repeated and wild positions, and ids that swap or change."""

import bisect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.optimize import linear_sum_assignment

from herding_env.arrays import Complexes, Flags, Floats

# In seconds. A gap is also bridged if it is only one missing fix.
LONGEST_GAP = 1.0

# A step is a jump if it departs from the steps round it by more than each of these.
_JUMP_METRES, _JUMP_SPEED, _JUMP_MEDIANS = 0.5, 8.0, 6.0
_WILD_POSITIONS = 10


class Animal(NamedTuple):
    kind: str
    id: str

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


class Track:
    """One animal's fixes, in order of time. Step i leads from fix i to the next."""

    def __init__(self, times: Floats, places: Complexes) -> None:
        self.times, self.places = times, places
        steps, intervals = np.diff(places), np.diff(times)
        usual = np.append(steps / intervals, 0j)[: max(len(steps), 1)]
        usual = median_filter(usual.view(float).reshape(-1, 2), (7, 1), mode="mirror")
        self.velocities = np.append(usual @ [1, 1j], usual[-1] @ [1, 1j])
        self.surprises = steps - self.velocities[: len(steps)] * intervals
        self.noise = _JUMP_MEDIANS * np.median(abs(self.surprises)) if len(steps) else 0.0
        self.interval = float(np.median(intervals)) if len(steps) else 0.0
        self.jumps = abs(self.surprises) > self.reach(intervals)

    def __getitem__(self, fixes: Flags) -> "Track":
        return Track(self.times[fixes], self.places[fixes])

    def __add__(self, later: "Track") -> "Track":
        return Track(np.append(self.times, later.times), np.append(self.places, later.places))

    def at(self, times: Floats) -> Complexes:
        return np.asarray(np.interp(times, self.times, self.places))

    def reach(self, interval: Floats) -> Floats:
        """How far from where it was heading the animal can seem to be, so much later."""
        return np.maximum(_JUMP_SPEED * interval, max(self.noise, _JUMP_METRES))

    def speeds(self) -> Floats:
        """Over a second or five fixes, whichever is longer, so that noise adds little."""
        span = min(max(round(1 / (self.interval or 1)), 5), len(self.times) - 1)
        if not span:
            return np.zeros(1)
        moves = self.places[span:] - self.places[:-span]
        return np.asarray(abs(moves) / (self.times[span:] - self.times[:-span]))

    def gaps(self) -> Flags:
        """Its steps that are too long to bridge."""
        return np.diff(self.times) > max(LONGEST_GAP, 2 * self.interval) + self.interval / 2


Animals = dict[Animal, Track]


def of_kind(animals: Animals, kind: str) -> list[Track]:
    return [track for animal, track in animals.items() if animal.kind == kind]


def stale_fixes(track: Track) -> Flags:
    """Repeats of a position that end with a leap: the tracker had lost the animal meanwhile."""
    lengths, stale = abs(np.diff(track.places)), np.zeros(len(track.times), bool)
    moves = np.flatnonzero(lengths)
    for at in np.flatnonzero(np.diff(moves) > 2):
        before, leap = moves[at], moves[at + 1]
        usual = np.median(lengths[moves[max(at - 3, 0) : at + 5]])
        after = lengths[min(leap + 1, len(lengths) - 1)]
        stale[before + 2 : leap + 1] = lengths[leap] > 2.5 * max(usual, after)
    return stale


def wild_fixes(track: Track, far: float = np.inf) -> Flags:
    """The pieces between jumps that are out of reach of larger ones, and are small or `far` off.

    A piece's size is its number of different positions, since trackers mark a lost animal by a
    constant such as 0, 0 or −1, −1, for any length of time.
    """
    times, places, wild = track.times, track.places, np.zeros(len(track.times), bool)
    edges = [0, *np.flatnonzero(track.jumps | track.gaps()) + 1, len(times)]
    sizes = {(a, b): len(np.unique(places[a:b])) for a, b in itertools.pairwise(edges)}
    kept: list[tuple[int, int]] = []
    for start, end in sorted(sizes, key=lambda piece: -sizes[piece]):
        at = bisect.bisect(kept, (start, end))
        joins = [(last - 1, start) for _, last in kept[max(at - 1, 0) : at]]
        joins += [(end - 1, first) for first, _ in kept[at : at + 1]]
        for a, b in joins:
            miss = abs(places[b] - places[a] - track.velocities[a] * (times[b] - times[a]))
            is_slight = sizes[start, end] <= _WILD_POSITIONS or miss > far
            wild[start:end] |= is_slight and miss > track.reach(times[b] - times[a])
        if not wild[start]:
            kept.insert(at, (start, end))
    return wild


class _Leap(NamedTuple):
    time: float
    since: float
    animal: Animal
    landing: complex
    surprise: complex


def undo_swaps(tracks: Animals) -> Iterator[tuple[Animal, Animal, float]]:
    """Exchanges the rest of two tracks where each leaps onto the other. Yields whose, and when."""
    leaps = [
        _Leap(
            track.times[at + 1], track.times[at], animal, track.places[at + 1], track.surprises[at]
        )
        for animal, track in tracks.items()
        for at in np.flatnonzero(abs(track.surprises) > max(track.noise, _JUMP_METRES))
    ]
    # The latest first, so that the ids of the earlier ones still hold.
    leaps.sort(key=lambda leap: leap.time)
    while leaps:
        one = leaps.pop()
        for other in reversed(leaps):
            if other.time <= one.since:
                break
            apart = one.landing - other.landing
            if max(abs(one.surprise - apart), abs(other.surprise + apart)) < abs(apart) / 2:
                a, b, cut = tracks[one.animal], tracks[other.animal], other.time
                tracks[one.animal] = a[a.times < cut] + b[b.times >= cut]
                tracks[other.animal] = b[b.times < cut] + a[a.times >= cut]
                leaps.remove(other)
                yield other.animal, one.animal, cut
                break


def join_renamed(tracks: Animals) -> Iterator[tuple[Animal, Animal, float]]:
    """Joins each track that ends to one that then begins nearby. Yields whose, and when."""
    animals = sorted(tracks, key=lambda animal: -tracks[animal].times[-1])
    first_times = np.array([tracks[animal].times[0] for animal in animals])
    first_places = np.array([tracks[animal].places[0] for animal in animals])
    is_dog = np.array([animal.kind == "dog" for animal in animals])
    costs, never = np.empty((len(animals), len(animals))), 1e9
    for row, track in enumerate(tracks[animal] for animal in animals):
        waits = first_times - track.times[-1]
        # An id that nobody named is taken for a sheep's, though it may be a dog's new one.
        is_next = (waits > 0) & ((is_dog == is_dog[row]) | is_dog[row] & (waits < LONGEST_GAP))
        misses = abs(first_places - track.places[-1] - track.velocities[-1] * waits.clip(0, 1))
        costs[row] = np.where(is_next & (misses < track.reach(waits)), misses + waits, never)
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        if costs[row, column] < never:
            old, new = animals[row], animals[column]
            tracks[old] += tracks.pop(new)
            yield old, new, first_times[column]
