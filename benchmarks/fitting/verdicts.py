"""Fits the scores of untaught search. A moment is right if it overlaps the truth at all."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fitting.likelihood import fit_logistic
from labels.negatives import LISTS, ONE_SETTING, negatives
from timespot.core.spans import Span, iou
from timespot.search.zero_shot import confidence, method

ABSENT_SHARE = {"ACTION": 0.05, "THING": 0.1}
"""Of the questions that people are taken to ask."""
KINDS = {"other footage": 2, "other verb": 0.5}
"""How common a kind of absent sentence is taken to be, where not 1."""
RANKS, LATER = 5, 0.15
"""Moments of each search that are fitted to, and the weight of each after the first."""


class Ask(NamedTuple):
    way: str
    """How the footage is put together: a video, the whole set, or a clip of a video."""
    kind: str
    """Of absent sentence; or "true"."""
    sentence: str
    scope: dict
    """{video: the part of it that is the footage, or None for all}."""
    truths: dict
    """{video: spans}."""


def asks_of(footage, every):
    rng, truths = np.random.default_rng(0), defaultdict(list, footage.truths)
    for row in footage.questions:
        truths[row["video"], row["text"]] = [*truths[row["video"], row["text"]], (row["start"], row["end"])]
    plain = [Ask("video", "true", text, {video: None}, {video: spans}) for (video, text), spans in truths.items()]
    absent, videos = negatives(footage), list(footage.durations)
    if footage.name not in ("reel", "objects"):  # which have something of everything
        unlike = {footage.name, "objects", *({"glasses", "kitchen"} if footage.name in ("glasses", "kitchen") else ())}
        others = [other.labels for other in every if other.name not in unlike]
        drawn = (rng.choice(others[n % len(others)])["text"] for n in range(60 * bool(others)))
        absent["other footage"] = [(str(rng.choice(videos)), text) for text in drawn]
    plain += [Ask("video", kind, text, {video: None}, {}) for kind, pairs in absent.items() for video, text in pairs]
    names = list(_of_names(footage))
    return [*plain, *names, *_of_whole_set(footage, plain), *_of_clips(footage, [*plain[::2], *names], rng)]


def _of_whole_set(footage, plain):
    truths, scope = defaultdict(dict), dict.fromkeys(footage.durations)
    for ask in plain if footage.name in ONE_SETTING else ():
        truths[ask.kind, ask.sentence] |= ask.truths
    for (kind, sentence), spans in list(truths.items())[::2]:
        if kind == "true" or (kind != "other video" and ("true", sentence) not in truths):
            yield Ask("set", kind, sentence, scope, spans)


def _of_clips(footage, asks, rng):
    """So that short footage is fitted to as well, whichever set is left out."""
    for ask in asks:
        (video,), length = ask.scope, rng.uniform(20, 60)
        if (duration := footage.durations[video]) > 1.3 * length:
            middle = np.mean(ask.truths[video][0]) if ask.truths else rng.uniform(0, duration)
            start = np.clip(middle - rng.uniform(0.1, 0.9) * length, 0, duration - length)
            yield ask._replace(way="clip", scope={video: Span(start, start + length)})


def _of_names(footage):
    if footage.name == "reel":
        for name, pattern in LISTS["names"].items():
            spans = [(row["start"], row["end"]) for row in footage.labels if re.search(pattern, row["text"])]
            yield Ask("names", "true", name, {"reel": None}, {"reel": spans})
        yield from (Ask("names", "written", name, {"reel": None}, {}) for name in LISTS["unnamed"]["reel"])


def is_right(ask, video, span):
    return video in ask.truths and iou(span, ask.truths[video]).max() > 0


def trials_of(footage, asks):
    """{model: [(ask, cues, [(how far behind, is right)])]}, straight from the grounder."""
    grounder, trials = method.zero_shot(footage.library.encoder), defaultdict(list)
    whole = {name: grounder.prepare(features) for name, features in footage.features.items()}
    for ask in asks:
        videos = {grounder.prepare(whole[v].features.excerpt(s)) if s else whole[v]: v for v, s in ask.scope.items()}
        (text,) = grounder.text.embed([ask.sentence])
        fitted = {video: grounder.fits(video, text) for video in videos}
        cues = grounder.cues(fitted, text, sum(video.features.span.length for video in videos))
        likeliest = sorted(videos, key=lambda video: -fitted[video].max())[: RANKS * bool(ask.truths)]
        moments = sorted(
            (cues.fit - fit, is_right(ask, videos[video], span))
            for video in likeliest
            for span, fit in video.moments(fitted[video], RANKS, ends_at_cuts=method.is_name(text))
        )
        trials["THING" if method.is_name(text) else "ACTION"].append((ask, cues, moments[:RANKS]))
    return trials


def weighted(trials, share):
    """Each set counts alike, up to 100 true sentences; ways other than the plain one count a third."""
    groups = defaultdict(lambda: defaultdict(list))
    for name, own in trials.items():
        for trial in own:
            groups[name, trial[0].way][trial[0].kind].append(trial)
    for (_, way), kinds in groups.items():
        weight = min(100, len(kinds["true"])) / (3 if way in ("set", "clip") else 1)
        absent = sum(KINDS.get(kind, 1) for kind in kinds if kind != "true")
        for kind, own in kinds.items():
            part = 1 - share if kind == "true" else share * KINDS.get(kind, 1) / absent
            yield from ((*trial, weight * part / len(own)) for trial in own)


def fitted(model, trials):
    """Weights for the cues that the model now uses."""
    used, present, right = getattr(confidence, model), [], []
    for ask, cues, moments, weight in weighted({name: own[model] for name, own in trials.items()}, ABSENT_SHARE[model]):
        terms = confidence.terms_for(cues, cues.fit)
        present.append(([terms[name] for name in used.present], bool(ask.truths), weight))
        for rank, (gap, is_so) in enumerate(moments):
            row = [confidence.terms_for(cues, cues.fit - gap)[name] for name in used.right]
            right.append((row, is_so, weight * (LATER if rank and model == "ACTION" else 1)))
    parts = (used.present, present), (used.right, right)
    return confidence.Weights(*(dict(zip(names, fit_logistic(rows), strict=True)) for names, rows in parts))
