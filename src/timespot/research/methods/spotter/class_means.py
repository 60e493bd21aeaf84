"""What a sentence's footage tends to look like and how long it lasts, and the spans that this gives to timestamps.

It is all in closed form, which has far fewer ways to learn a small set by heart than a network has.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.research.datasets import Example, TrainingSet
from timespot.research.methods.spotter.network import changes
from timespot.research.methods.trainable import Settings
from timespot.search.notes.alignment import spans_around

_SHRINKAGE = 1.0  # mean eigenvalues added to the rows' covariance
_MEAN_RIDGE, _LENGTH_RIDGE, _PRIOR_RIDGE = 0.5, 1.0, 8.0  # in examples
_PAUSE = 0.05  # the cosine at which a row is as likely to belong to no sentence
_SHARPNESS = 10.0  # of the competition between sentences for a row, for each unit of cosine
# For timestamps. Chosen on CaptainCook4D's training videos.
_ROWS = 15.0  # rows are pooled until about this many lie between one timestamp and the next
_CENTRE = 0.8  # the share of each video's mean row that is subtracted
_MEANS = 3.0  # log-odds of a row for each unit of `ClassMeans.evidence`
_CHANGE = 0.6  # log-odds of a bound for each standard deviation of change in the picture
_FOLDS = 16


class ClassMeans(NamedTuple):
    whitening: np.ndarray
    """(width, width). What varies everywhere, such as the light, then counts for little."""
    means: np.ndarray
    """(sentence width, width) from a sentence to the mean of its whitened rows."""

    def evidence(self, rows: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        """(sentences, rows) cosines, less the soft maximum of those of all the sentences and of a pause."""
        cosines = unit(unit(sentences) @ self.means) @ unit(rows @ self.whitening).T
        rivals = logsumexp(_SHARPNESS * np.pad(cosines, ((0, 1), (0, 0)), constant_values=_PAUSE), axis=0)
        return cosines - (rivals - np.log(len(sentences) + 1)) / _SHARPNESS


def _whitening(data: TrainingSet) -> np.ndarray:
    """From rows that are about centred."""
    products, count = np.zeros(()), 0
    for rows in (data.features(video).rows for video in range(len(data.timelines))):
        products, count = products + rows.T @ rows, count + len(rows)
    variances, axes = np.linalg.eigh(products / count)
    return (axes / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-9)).astype(np.float32)


class RidgeSums:
    """The sums that ridge regressions from sentences need, kept by fold so that one can be left out.

    The means are drawn towards `prior`, earlier `ClassMeans.means` under the same whitening, or else towards zero.
    """

    def __init__(
        self, whitening: np.ndarray, sentence_width: int, folds: int = 1, prior: np.ndarray | None = None
    ) -> None:
        self._whitening, self._prior = whitening, prior
        self._sentences = np.zeros((folds, sentence_width, sentence_width))
        self._targets = np.zeros((folds, sentence_width, len(whitening) + 1))

    def add(self, video: Features, placed: Mapping[Example, Span | None], usual: float = 1, fold: int = 0) -> None:
        """Examples from one video. `usual` is the number of rows of an ordinary one."""
        if not (known := {example: span for example, span in placed.items() if span}):
            return
        rows, spans = video.rows, video.edges(list(known.values()))
        sentences, lengths = unit(np.stack([example.text.vector for example in known])), np.diff(spans).clip(1)
        edges = np.arange(len(rows))
        shares = (np.minimum(spans[:, 1:], edges + 1) - np.maximum(spans[:, :1], edges)).clip(0)
        means = shares @ unit(rows @ self._whitening) / np.sqrt(lengths)  # a longer example is surer, up to a point
        self._sentences[fold] += sentences.T @ sentences
        self._targets[fold] += sentences.T @ np.column_stack([means, np.log(lengths / usual)])

    def class_means(self, without: int | None = None) -> ClassMeans:
        if self._prior is None:
            return ClassMeans(self._whitening, self._solved(slice(-1), _MEAN_RIDGE, without))
        return ClassMeans(self._whitening, self._solved(slice(-1), _PRIOR_RIDGE, without, self._prior))

    def length_slopes(self, without: int | None = None) -> np.ndarray:
        """(sentence width,) from a unit sentence to the logarithm of its length over the usual one."""
        return self._solved(-1, _LENGTH_RIDGE, without)

    def _solved(self, columns: slice | int, ridge: float, without: int | None, prior: ArrayLike = 0) -> np.ndarray:
        kept = np.arange(len(self._targets)) != without
        products = self._sentences[kept].sum(0) + ridge * np.eye(self._sentences.shape[1])
        targets = self._targets[..., columns][kept].sum(0) + ridge * np.asarray(prior)
        return np.linalg.solve(products, targets).astype(np.float32)


def estimate_spans(data: TrainingSet, rounds: int) -> dict[Example, Span]:
    """For the examples that have only a timestamp. One that is crowded out by its neighbours gets none.

    Each round goes by what the *other* videos show of a video's sentences, so that a guess cannot confirm itself.
    """
    if all(example.query.spans for example in data.examples):
        return {}
    seconds, stride = float(np.median(data.lengths())), data.stride
    pool, folds = max(1, round(seconds / stride / _ROWS)), min(_FOLDS, len(data.timelines))
    usual, width = max(1, seconds / stride / pool), len(data.examples[0].text.vector)
    data.use(Settings(pool=pool, centre=_CENTRE).standardised)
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
                sums.add(video, known, usual, fold)
    return spans


def fit_class_means(data: TrainingSet, prior: ClassMeans | None = None) -> ClassMeans:
    """From the examples' spans or, failing those, their halfway bounds. They correct a `prior` of earlier training."""
    whitening = prior.whitening if prior else _whitening(data)
    sums = RidgeSums(whitening, len(data.examples[0].text.vector), prior=prior.means if prior else None)
    rng = np.random.default_rng(0)
    for track in data.tracks:
        sums.add(data.features(track[0].video), {e: data.spans(e, rng, "halfway")[0] for e in track})
    return sums.class_means()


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
