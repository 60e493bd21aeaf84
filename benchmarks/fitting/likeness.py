"""Fits the score of footage that looks like an example.

An example is a label of another kitchen video, or another occurrence in the same video from glasses. A photo is
the mean picture of such a label, or a snapshot of the moment itself.
"""

import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance

from fitting.likelihood import fit_logistic
from timespot.core.spans import Span, iou
from timespot.media.decode.photo import read_photo
from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import pictures
from timespot.search.by_example.confidence import Compared, Cues, Weights
from timespot.search.by_example.target import Advice, Shown, Target
from timespot.search.by_example.template import example_from
from timespot.search.picture.live_encoder import LiveEncoder
from timespot.search.zero_shot.method import zero_shot
from timespot.store.folder import LibraryFolder

SETS = ["kitchen", "glasses", "charades", "activities", "fixed"]
ABSENT_SHARE = 0.2
"""Of the questions that people are taken to ask."""
RANKS, LATER = 3, 0.3
"""Moments of each search that are fitted to, and the weight of each after the first."""


class Trial(NamedTuple):
    video: str
    kind: str
    is_there: bool
    moments: list
    """(terms, is right), best first."""


def middle(row):
    return (row["start"] + row["end"]) / 2


def snapshot(library, row, rng, file):
    video = inspect(Path(library.video(row["video"]).path))
    frame = Image.fromarray(next(pictures(video, [middle(row)], (video.width, video.height))))
    (width, height), share = frame.size, rng.uniform(0.65, 0.85)
    left, top = rng.uniform(0.05, 0.95 - share, 2) * frame.size
    part = frame.rotate(rng.uniform(-8, 8), Image.BICUBIC).crop((left, top, left + share * width, top + share * height))
    ImageEnhance.Brightness(part).enhance(rng.uniform(0.7, 1.3)).save(file, quality=80)
    return file


def snapshots_of(footage, folder):
    """(video, photo, the spans that it shows): of some labels, for its own video and for another of the set."""
    rng = np.random.default_rng(0)
    for number, row in enumerate(footage.labels[:: 1 + len(footage.labels) // 30]):
        file = snapshot(footage.library, row, rng, folder / f"{number}.jpg")
        yield row["video"], file, [(row["start"], row["end"])]
        lacking = [video for video in footage.durations if (video, row["text"]) not in footage.truths]
        yield from ((str(video), file, []) for video in rng.permutation(lacking)[:1])


def searches_of(footage):
    """(video, sentence, the labels that are its examples)."""
    for text in dict.fromkeys(row["text"] for row in footage.labels):
        rows = [row for row in footage.labels if row["text"] == text]
        for video in footage.durations if footage.name == "kitchen" else ():
            if others := [row for row in rows if row["video"] != video]:
                yield video, text, others
        yield from ((row["video"], text, [row]) for row in (rows if footage.name == "glasses" else ()))


def trials_of(footage):
    folder = LibraryFolder(footage.library.path)
    grounder, usual = zero_shot(folder.encoder), folder.pictures.usual_row(folder.videos.pictured())
    prepared = cache(lambda name: grounder.prepare(footage.features[name]))
    example = cache(lambda name, start, end: example_from(prepared(name).features, Span(start, end), usual))

    def by_photo(kind, video, photo, truths):
        fits = Target(grounder, "", Shown(usual, photos={"": photo}), Advice()).fits(prepared(video))
        found = prepared(video).moments(fits, RANKS, ends_at_cuts=True)
        moments = [([fit, np.sqrt(found[0][1] - fit)], any(iou(span, t) for t in truths)) for span, fit in found]
        return Trial(video, kind, bool(truths), moments)

    with tempfile.TemporaryDirectory() as work:
        encoder = LiveEncoder(folder)
        encoded = cache(lambda file: encoder.photo(read_photo(file)))
        yield from (
            by_photo("snapshot", v, encoded(file), spans) for v, file, spans in snapshots_of(footage, Path(work))
        )
    for video, text, rows in searches_of(footage):
        own = [(row["start"], row["end"]) for row in rows if row["video"] == video]
        truths = [span for span in footage.truths.get((video, text), ()) if span not in own]
        examples = {str(row): example(row["video"], row["start"], row["end"]) for row in rows}
        for sentence in (text, ""):
            seen = Compared(Target(grounder, sentence, Shown(usual, examples), Advice()), prepared(video))
            spans = [span for span in seen.spans(RANKS + len(own)) if not any(iou(span, each) for each in own)]
            moments = [(seen.cues(span), any(iou(span, each) for each in truths)) for span in spans[:RANKS]]
            yield Trial(video, footage.name, bool(truths), moments)
        if not own:
            yield by_photo("frame", video, next(iter(examples.values())).picture, truths)


def fitted(trials, without=None):
    """`confidence.WEIGHTS`, from all videos but one."""
    groups, rows = defaultdict(list), defaultdict(list)
    for trial in trials:
        if trial.video != without:
            groups[trial.kind, trial.is_there].append(trial)
    for (kind, is_there), own in groups.items():
        weight = 1 if is_there else ABSENT_SHARE / (1 - ABSENT_SHARE) * len(groups[kind, True]) / len(own)
        for rank, (terms, is_right) in (each for trial in own for each in enumerate(trial.moments)):
            rows[kind in ("frame", "snapshot")].append((np.append(1, terms), is_right, weight * (LATER if rank else 1)))
    base, *cues = fit_logistic(rows[False])
    return Weights(base, Cues(*cues), tuple(fit_logistic(rows[True])))
