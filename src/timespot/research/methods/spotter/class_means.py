"""What a sentence's footage tends to look like, and how long it lasts, in closed form. NumPy only.

It has far fewer ways to learn a small set by heart than a network has.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from timespot.core.rows import unit

_SHRINKAGE = 1.0  # mean eigenvalues added to the rows' covariance
_MEAN_RIDGE, _LENGTH_RIDGE, _PRIOR_RIDGE = 0.5, 1.0, 8.0  # in examples
_PAUSE = 0.05  # the cosine at which a row is as likely to belong to no sentence
_SHARPNESS = 10.0  # of the competition between sentences for a row, for each unit of cosine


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


def whitening_for(videos: Iterable[np.ndarray]) -> np.ndarray:
    """From each video's rows, which should be about centred."""
    products, count = np.zeros(()), 0
    for rows in videos:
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

    def add(self, rows: np.ndarray, sentences: np.ndarray, spans: np.ndarray, usual: float, fold: int = 0) -> None:
        """Examples from one video, with (n, 2) row edges. `usual` is the number of rows of an ordinary one."""
        sentences, lengths = unit(sentences), np.diff(spans).clip(1)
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
