"""From the coarse stage's candidates to those that a judge has looked at, with its bounds and its verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np

from timespot.core.spans import JUDGE, NOTES, PICTURE, SCREEN, SPEECH, Evidence, Moment, Span, common, covered, iou
from timespot.models.judge.base import Trust
from timespot.search.judging.calls import Calls
from timespot.search.judging.looking import EXAMINING, Finding, believed, second_look, window_around
from timespot.search.question import Candidate, Scope, best_first
from timespot.store.catalogue import Entry

_MOST_PARTS = 4
_SAME = 0.3  # the share of either moment that two must have in common to be one occurrence


@dataclass(frozen=True)
class Place:
    """A window for a first look, and the candidates that it shows, best first."""

    video: Entry
    window: Span
    candidates: list[Candidate] = field(compare=False)


def examined(
    calls: Calls, sentence: str, found: Sequence[Candidate], queue: Sequence[Candidate], scope: Scope, *, every: bool
) -> list[Candidate]:
    """`found`, best first, once the judge has gone through `queue`. Of the rest of that, only what it saw is added.

    Unless `every` occurrence is wanted, it stops at the first that two looks agree on.
    """
    if (found and _is_settled(found[0]) and not every) or not (trust := calls.trust):
        return best_first(found)
    seeable = [each for each in dict.fromkeys(queue) if each.video.has_picture and not _is_settled(each)]
    places = _places(seeable, scope, trust)[: None if every else calls.judge.candidates]
    findings = dict[Place, list[Finding] | None]()

    def look_at(place: Place) -> list[Finding]:
        own = _findings(calls, trust, sentence, scope, place)
        calls.judged.extend(
            Moment(each.video.path, *each.span, each.score, each.is_match, query=sentence, judged=each.judged)
            for each in _judged(place, own, trust, sentence, found)
        )
        return own

    for wave in _waves(places, calls.judge.side_by_side, every):
        results = calls.each(look_at, wave, len(findings), len(places))
        findings.update(zip(wave, results, strict=True))
        if not every and any(each.is_confirmed for result in results for each in result or ()):
            break
        if not any(results) and any(kind.startswith("judge") for kind in list(calls.faults)):
            break
    seen = {place: own for place, own in findings.items() if own}
    judged = [each for place, own in seen.items() for each in _judged(place, own, trust, sentence, found)]
    replaced = {candidate for place in seen for candidate in place.candidates}
    ranked = _apart([*(each for each in found if each not in replaced), *judged])
    share = sum(place.window.length for place in seen) / sum(span.length for span in scope.values())
    is_thorough = trust.is_reliable and len(seen) == len(places) and share >= EXAMINING.thorough
    if is_thorough and all(each.judged in ("no", None) for each in ranked):
        return [replace(each, present=-np.inf) for each in ranked]
    return ranked


def _is_worded(candidate: Candidate) -> bool:
    """Whether it rests on words, against which the frames are no evidence."""
    return any(each.channel in (SPEECH, SCREEN, NOTES) for each in candidate.evidence)


def _is_settled(candidate: Candidate) -> bool:
    return candidate.is_match and _is_worded(candidate)


def _places(candidates: Sequence[Candidate], scope: Scope, trust: Trust) -> list[Place]:
    """A window keeps out of earlier ones as far as it can, so that each shows new footage."""
    places = list[Place]()
    for candidate, span in ((each, part) for each in candidates for part in _parts(each.span, trust)):
        video, room = candidate.video, scope[candidate.video]
        own = [place for place in places if place.video == video]
        if place := next((place for place in own if covered(span, place.window) >= EXAMINING.shown), None):
            place.candidates.append(candidate)
            continue
        start = max((p.window.end for p in own if p.window.centre < span.centre), default=room.start)
        end = min((p.window.start for p in own if p.window.centre >= span.centre), default=room.end)
        free = common(room, Span(min(start, span.start), max(end, span.end)))
        places.append(Place(video, window_around(span, free, trust), [candidate]))
    return places


def _parts(span: Span, trust: Trust) -> list[Span]:
    """Between the frames of one look at a long candidate, a whole action could pass."""
    count = min(ceil(span.length / (1.5 * EXAMINING.window)), _MOST_PARTS) if trust.is_reliable else 1
    return list(map(Span._make, pairwise(np.linspace(*span, count + 1).tolist())))


def _waves(places: list[Place], widest: int, every: bool) -> Iterator[list[Place]]:
    """Those that are looked at side by side. The first waves are narrow, since one of them is often the last."""
    first, width = 0, widest if every else 1
    while first < len(places):
        width = min(width + 1, widest)
        yield places[first : first + width]
        first += width


def _findings(calls: Calls, trust: Trust, sentence: str, scope: Scope, place: Place) -> list[Finding]:
    look = calls.look(sentence, place.video, place.window)
    if not trust.is_reliable or look.sighting.word == "no":
        return [Finding(look.sighting.word, trust.weight(look.sighting), seen=look.sighting.seen)]
    see = partial(calls.tried, partial(calls.look, sentence, place.video))
    spans = look.spans or [common(place.candidates[0].span, place.window)]
    return [second_look(see, trust, look, span, scope[place.video]) for span in spans]


def _judged(
    place: Place, findings: Sequence[Finding], trust: Trust, sentence: str, found: Sequence[Candidate]
) -> Iterator[Candidate]:
    """A candidate for each thing that was seen, and then the others, in which it was not."""

    def after(candidate: Candidate, finding: Finding) -> Candidate:
        weight = max(0, finding.weight) if _is_worded(candidate) else finding.weight
        log_odds = believed(candidate.log_odds, finding.word, weight, trust)
        why = (Evidence(JUDGE, finding.seen),) * (trust.is_reliable and finding.word != "no" and bool(finding.seen))
        return replace(candidate, log_odds=log_odds, evidence=(*why, *candidate.evidence), judged=finding.word)

    best, others = place.candidates[0], place.candidates
    for finding in findings:
        span = finding.span or best.span
        blank = replace(best, channel=PICTURE, evidence=(Evidence(PICTURE, sentence),))
        if finding.span or not trust.is_reliable:
            source = next((each for each in place.candidates if iou(each.span, span)), blank)
            yield after(replace(source, span=span), finding)
            others = [each for each in others if not iou(each.span, span)]
    elsewhere = findings[0] if findings[0].span is None else Finding("no", -trust.no)
    yield from (after(each, elsewhere) for each in others if each in found)


def _apart(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first, with no occurrence twice. A match in words keeps its own bounds."""
    kept = list[Candidate]()
    for each in sorted(best_first(candidates), key=lambda each: each.judged is not None or not _is_settled(each)):
        rivals = (other for other in kept if other.video == each.video and (other.judged or each.judged))
        if all(max(covered(each.span, other.span), covered(other.span, each.span)) < _SAME for other in rivals):
            kept.append(each)
    return best_first(kept)
