"""Before training: spans for the timestamps, and what each sentence's spans look like.

Each round places a video's timestamps by what the *other* videos show of their sentences, so that a guess cannot
confirm itself.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.research.datasets import Example, TrainingSet
from timespot.research.methods.spotter.class_means import ClassMeans, RidgeSums, whitening_for
from timespot.research.methods.spotter.network import changes
from timespot.search.notes.alignment import spans_around

# Chosen on CaptainCook4D's training videos.
_ROWS = 15.0  # rows are pooled until about this many lie between one timestamp and the next
_CENTRE = 0.8  # the share of each video's mean row that is subtracted
_MEANS = 3.0  # log-odds of a row for each unit of `ClassMeans.evidence`
_CHANGE = 0.6  # log-odds of a bound for each standard deviation of change in the picture
_FOLDS = 16


def estimate_spans(data: TrainingSet, rounds: int) -> dict[Example, Span]:
    """For the examples that have only a timestamp. One that is crowded out by its neighbours gets none."""
    if all(example.query.spans for example in data.examples):
        return {}
    seconds, stride = float(np.median(data.lengths())), data.stride
    pool, folds = max(1, round(seconds / stride / _ROWS)), min(_FOLDS, len(data.timelines))
    usual, width = max(1, seconds / stride / pool), len(data.examples[0].text.vector)
    data.use(lambda features: _centred(features, pool))
    whitening = _whitening(data)
    sums, spans = RidgeSums(whitening, width, folds), dict[Example, Span]()
    for _ in range(1 + rounds):  # the first has nothing to go by but the timestamps and the changes
        last, sums, spans = sums, RidgeSums(whitening, width, folds), {}
        for fold in range(folds):
            means, slopes = last.class_means(without=fold), last.length_slopes(without=fold)
            for track in (track for track in data.tracks if track[0].video % folds == fold):
                video = data.features(track[0].video)
                spans |= _placed(video, [example for example in track if not example.query.spans], means, slopes, usual)
                known = {e: e.query.spans[0] if e.query.spans else spans.get(e) for e in track}
                _count(sums, video, known, usual, fold)
    return spans


def fit_class_means(data: TrainingSet, prior: ClassMeans | None = None) -> ClassMeans:
    """From the examples' spans or, failing those, their halfway bounds. They correct a `prior` of earlier training."""
    whitening = prior.whitening if prior else _whitening(data)
    sums = RidgeSums(whitening, len(data.examples[0].text.vector), prior=prior.means if prior else None)
    rng = np.random.default_rng(0)
    for track in data.tracks:
        _count(sums, data.features(track[0].video), {e: data.spans(e, rng, "halfway")[0] for e in track})
    return sums.class_means()


def _centred(features: Features, pool: int) -> Features:
    pooled = replace(features, rows=unit(features.rows)).pooled(pool)
    return replace(pooled, rows=unit(pooled.rows - _CENTRE * pooled.rows.mean(0)))


def _whitening(data: TrainingSet) -> np.ndarray:
    return whitening_for(data.features(video).rows for video in range(len(data.timelines)))


def _placed(
    video: Features, examples: Sequence[Example], means: ClassMeans, slopes: np.ndarray, usual: float
) -> dict[Example, Span]:
    if not examples:
        return {}
    sentences = unit(np.stack([example.text.vector for example in examples]))
    edges = spans_around(
        times=video.edges([example.time for example in examples]),
        inside=_MEANS * means.evidence(video.rows, sentences),
        bounds=_CHANGE * changes(video.rows)[:, :2].mean(1),
        typical=usual * np.exp(sentences @ slopes),
    )
    spans = (Span(*span) for span in video.seconds(edges).tolist())
    return {example: span for example, span in zip(examples, spans, strict=True) if span.length > video.stride / 2}


def _count(
    sums: RidgeSums, video: Features, spans: Mapping[Example, Span | None], usual: float = 1, fold: int = 0
) -> None:
    if known := {example: span for example, span in spans.items() if span}:
        sentences = np.stack([example.text.vector for example in known])
        sums.add(video.rows, sentences, video.edges(list(known.values())), usual, fold)
