"""The order in which a list's steps were really done: a local search that moves a step to where it fits on its own."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from timespot.search.steps.ordering import StepOdds, after_any_pause

_PLACES = 2  # at which each step is tried
_SQUEEZING = 1.0  # the promise of moving a step past those that have no room
_ROUNDS = 12
_MOST_WORK = 1000  # steps that are swept in a round, for the most promising moves
_FEW = 30  # steps; in a longer list, each is confined to the band where a first sweep finds it possible
_NEVER, _SLACK = -60.0, 3  # the log-probability at a band's ends, and the places by which a step may yet shift


def likeliest_order(odds: StepOdds, moved: float) -> tuple[np.ndarray, np.ndarray]:
    """The steps' numbers, and their bands in that order. `moved` is the log-odds of each that is out of the list's."""
    order, bands, rounds = list(range(len(odds.inside))), odds.anywhere, _ROUNDS * (moved > -np.inf)
    alone = [odds.ended(step, np.zeros(odds.begins.shape[1])) for step in order] if rounds else []
    for _ in range(rounds or 1):
        before, after = (swept.done for swept in odds.of(np.array(order)).both_ways(bands))
        joints = after_any_pause(before, odds.pause) + after
        total, gains, work = np.logaddexp.reduce(joints[0]), {}, 0
        if len(order) > _FEW:
            bands = _bands(before + np.flip(after_any_pause(np.flip(after), odds.pause)) - total, joints - total)
        for old, new in _moves(odds, order, alone, joints.argmax(1)) if rounds else ():
            first, stop = min(old, new), max(old, new) + 1
            if (work := work + stop - first) > _MOST_WORK:
                break
            other = _with_move(order, old, new)
            done = after_any_pause(odds.sweep(other[first:stop], before[first], bands[first:stop]).done[-1], odds.pause)
            more = len(displaced(other)) - len(displaced(order))
            gains[old, new] = np.logaddexp.reduce(done + after[stop]) + moved * more - total
        if not (best := [move for move in sorted(gains, key=gains.__getitem__, reverse=True) if gains[move] > 1e-4]):
            break
        taken = list[tuple[int, int]]()
        for move in best:  # those that are well apart do not affect each other
            if all(min(move) > max(other) + 2 or max(move) < min(other) - 2 for other in taken):
                order, taken = _with_move(order, *move), [*taken, move]
    return np.array(order), bands


def _bands(last_ends: np.ndarray, next_starts: np.ndarray) -> np.ndarray:
    """From the (steps + 1, edges) log-probabilities, between two steps, of where one last ended and one next begins."""
    firsts, places = (last_ends > _NEVER).argmax(1), np.arange(len(last_ends) - 1)
    stops = next_starts.shape[1] - (next_starts > _NEVER)[:, ::-1].argmax(1)
    return np.column_stack([firsts.take(places - _SLACK, mode="clip"), stops.take(places + 1 + _SLACK, mode="clip")])


def displaced(order: Sequence[int]) -> set[int]:
    """The fewest steps without which the rest are in order. Of two that have changed places, it is the early one."""
    tails, chains = list[int](), list[tuple[int, ...]]()
    for step in order:
        length = bisect(tails, step)
        tails[length : length + 1] = [step]
        chains[length : length + 1] = [(*(chains[length - 1] if length else ()), step)]
    return set(order).difference(*chains[-1:])


def _moves(odds: StepOdds, order: list[int], alone: list[np.ndarray], joints: np.ndarray) -> list[tuple[int, int]]:
    """From one position to another, the most promising first. `joints` are the edges between the positions."""
    promise, joints = dict[tuple[int, int], float](), np.maximum.accumulate(joints)
    lengths = odds.lengths[odds.lasts[order].argmax(1)]
    is_squeezed = (np.diff(joints) < lengths / 2).tolist()
    for old, step in enumerate(order):
        length, here = int(lengths[old]), alone[step][joints[old] : joints[old + 1] + 1]
        for end in _peaks(alone[step], length):
            holder = min(int(np.searchsorted(joints[1:], end - length / 2)), len(order) - 1)
            for new in {holder - (holder > old), holder + (holder < old)} - {old}:
                promise.setdefault((old, new), alone[step][end] - max(here.max(), odds.skipped[step]))
        for side in (-1, 1):  # a step that is plainly where it is may have squeezed out those on its wrong side
            squeezed = len(list(takewhile(is_squeezed.__getitem__, range(len(order))[old::side][1:])))
            promise |= {(old, old + side * squeezed): _SQUEEZING} if squeezed and not is_squeezed[old] else {}
    return sorted((move for move in promise if promise[move] > 0), key=promise.__getitem__, reverse=True)


def _peaks(values: np.ndarray, apart: int) -> Iterator[int]:
    left = values.copy()
    for _ in range(_PLACES):
        yield (peak := int(left.argmax()))
        left[max(0, peak - apart) : peak + apart + 1] = -np.inf


def _with_move(order: list[int], old: int, new: int) -> list[int]:
    rest = order[:old] + order[old + 1 :]
    return [*rest[:new], order[old], *rest[new:]]
