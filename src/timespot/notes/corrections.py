"""Keeping what a person has done to a list of steps when it is edited, placed again, or accepted as notes again."""

import hashlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, product

from timespot.core.spans import Span, Step, iou
from timespot.store.notes import SAME_TIME, Note
from timespot.store.step_lists import ListedStep, PlacedStep, Placement

Written = tuple[str, float, float | None]
"""A note's text, start and end."""

_REWORDED = 0.6  # the share of two steps' letters that must agree, for one to be the other in other words
_SAME_EVENT = 0.3  # the overlap from which a note with a step's words is about that step
_SHORTEST = 0.1  # seconds of a step


def identified(sentences: Sequence[str], earlier: Sequence[ListedStep]) -> list[ListedStep]:
    """Each with the id of the earlier step that it is, though moved or reworded. A new one's follows from its text."""
    matcher = SequenceMatcher(None, [step.text for step in earlier], sentences, autojunk=False)
    changes = [(kind, range(a, b), range(c, d)) for kind, a, b, c, d in matcher.get_opcodes()]
    pairs = [pair for kind, old, new in changes if kind == "equal" for pair in zip(old, new, strict=True)]
    went = [number for kind, old, _ in changes if kind != "equal" for number in old]
    came = [number for kind, _, new in changes if kind != "equal" for number in new]
    pairs += [(old, new) for old, new in product(went, came) if earlier[old].text == sentences[new]]
    near = (pair for kind, old, new in changes if kind == "replace" for pair in product(old, new))
    likeness = {(old, new): _likeness(earlier[old].text, sentences[new]) for old, new in near if abs(old - new) < 10}
    pairs += sorted((pair for pair in likeness if likeness[pair] >= _REWORDED), key=lambda pair: -likeness[pair])
    ids, taken = dict[int, str](), {step.id for step in earlier}
    for old, new in pairs:
        if new not in ids and earlier[old].id not in ids.values():
            ids[new] = earlier[old].id
    for new in (new for new in range(len(sentences)) if new not in ids):
        keys = (hashlib.sha256(f"{n} {sentences[new]}".encode()).hexdigest()[:12] for n in count())
        ids[new] = next(key for key in keys if key not in taken)
        taken.add(ids[new])
    return [ListedStep(ids[new], text) for new, text in enumerate(sentences)]


def _likeness(first: str, second: str) -> float:
    """A step that has only gained or lost words is the same step."""
    first, second = first.casefold()[:200], second.casefold()[:200]
    fewer, more = sorted((set(first.split()), set(second.split())), key=len)
    return max(SequenceMatcher(None, first, second).ratio(), _REWORDED * (fewer <= more))


def around_approved(steps: Sequence[ListedStep], old: Placement, found: dict[str, Step]) -> dict[str, PlacedStep]:
    """The places that were `found`, by id, giving way to those that a person has corrected or accepted."""
    approved = old.approved()
    fixed = (approved[step.id] for step in steps if step.id in approved)
    taken = sorted(Span(step.start, step.end) for step in fixed if step.start is not None and step.end)
    return old.steps | {key: _largest_part(step, taken) for key, step in found.items()} | approved


def _largest_part(step: Step, taken: Sequence[Span]) -> PlacedStep:
    score = round(step.score, 4)
    if step.start is None or step.end is None:
        return PlacedStep(None, None, step.match, corrected=False, score=score)
    starts, ends = [step.start, *(span.end for span in taken)], [*(span.start for span in taken), step.end]
    parts = [Span(max(start, step.start), min(end, step.end)) for start, end in zip(starts, ends, strict=True)]
    if (part := max(parts, key=lambda span: span.length)).length < min(_SHORTEST, step.end - step.start):
        return PlacedStep(None, None, match=False, corrected=False, score=0.0)
    return PlacedStep(*part, step.match and part == (step.start, step.end), corrected=False, score=score)


def as_notes(
    steps: Sequence[ListedStep], placement: Placement, notes: Sequence[Note]
) -> Iterator[tuple[ListedStep, Note | None, Written | None]]:
    """For each placed step: its note among the video's, if it has one; and what that should be, if anything.

    Words or times that were edited in the note stay as they are.
    """
    free, last = {note.id: note for note in notes}, {each.step: each.note for each in placement.noted}
    linked = {step.id: free.pop(last.get(step.id, 0), None) for step in steps}
    for step in steps:
        if not (placed := placement.steps.get(step.id)):
            continue
        earlier: list[Written] = [(e.text, e.start, e.end) for e in placement.noted if e.step == step.id]
        now = None if placed.start is None else (step.text, placed.start, placed.end)
        alike = (free.pop(note.id) for note in free.values() for each in (now, *earlier) if _is_about(note, each))
        if not (note := linked[step.id] or next(alike, None)):
            yield step, None, now
            continue
        has_own_text = any(note.text == text for text, *_ in earlier)
        has_own_times = any(_has_times(note, each) for each in earlier) if earlier else placed.corrected
        if now:
            times = now[1:] if has_own_times and not _has_times(note, now) else (note.start, note.end)
            yield step, note, (step.text if has_own_text else note.text, *times)
        else:
            yield step, note, None if has_own_text and has_own_times else written(note)


def written(note: Note | None) -> Written | None:
    return (note.text, note.start, note.end) if note else None


def _is_about(note: Note, step: Written | None) -> bool:
    if not step or note.text != step[0] or note.end is None:
        return False
    return bool(iou([note.start, note.end], [step[1], step[2] or 0]).item() > _SAME_EVENT)


def _has_times(note: Note, step: Written) -> bool:
    return abs(note.start - step[1]) < SAME_TIME and abs((note.end or 0) - (step[2] or 0)) < SAME_TIME
