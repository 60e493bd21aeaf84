"""Where each recurring training sentence lies in a video, given what is seen before and after it. NumPy only.

A semi-Markov model explains the whole video as a sequence of those sentences and of pauses. Unlike a list of steps,
the sequence is not given: all are summed over, each weighted by its transitions. The time is linear in the rows.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from timespot.research.datasets import TrainingSet

_NEVER = -1e30  # finite, so that differences are defined
# Chosen by cross-validation on CaptainCook4D's training and validation videos, from spans and timestamps.
_MEANS = 3.0  # log-odds of a row for each unit of `ClassMeans.evidence`. The networks' own evidence adds nothing to it.
_MOMENT = -2.0  # log-odds of each moment in a sequence, so that one long moment beats two short ones
_PAUSE = -1.0  # log-odds of a pause of any length between two moments, against none
_SPREAD = 0.6  # the standard deviation of the logarithm of a moment's length
_UNEXPLAINED = 0.01  # the share of the networks' probability that a span keeps even if no likely sequence holds it
_REACH = 8  # sentences up to this many places apart in a track are counted as neighbours
_DECAY = 0.35  # a pair counts 1, times this for each sentence between them, since those may be skipped
_UNORDERED = 0.005  # added for each pair of neighbours, in both directions, since steps get swapped
_UNSEEN = 0.1  # the count that each sentence shares among all successors, so that no order is impossible


def recurring_sentences(data: TrainingSet, most: int) -> dict[str, np.ndarray]:
    """The vectors of up to `most` sentences of several videos, the commonest first. One alone has no order."""
    examples = {example.query.text: example for example in data.examples}
    videos = Counter(text for text, _ in sorted({(example.query.text, example.video) for example in data.examples}))
    recurring = [text for text, count in videos.most_common(most) if count > 1]
    return {text: examples[text].text.vector for text in recurring} if len(recurring) > 1 else {}


def transition_probabilities(data: TrainingSet, sentences: Sequence[str]) -> np.ndarray:
    """(n + 1, n + 1) that a column's sentence follows a row's. Index n is a video's start, or its end."""
    numbers, edge = {sentence: number for number, sentence in enumerate(sentences)}, len(sentences)
    counts = np.full((edge + 1, edge + 1), _UNSEEN / (edge + 1))
    for track in data.tracks:
        said = [edge, *(numbers[e.query.text] for e in track if e.query.text in numbers), edge]
        for apart in range(1, _REACH + 1):
            earlier, later = said[:-apart], said[apart:]
            np.add.at(counts, (earlier, later), _DECAY ** (apart - 1) + _UNORDERED)
            np.add.at(counts, (later, earlier), _UNORDERED)
    return (counts / counts.sum(1, keepdims=True)).astype(np.float32)


def typical_seconds(data: TrainingSet, sentences: Sequence[str]) -> np.ndarray:
    """(n,) the geometric mean of each sentence's lengths, with the median of all lengths as one more of them."""
    logs, said = np.log(data.lengths().clip(1e-3)), np.array([example.query.text for example in data.examples])
    usual = np.median(logs)
    return np.exp([np.append(logs[said == sentence], usual).mean() for sentence in sentences]).astype(np.float32)


class SpanOdds(NamedTuple):
    """The log-odds of a sentence's span, as three terms: for its first edge, its last, and its length."""

    opening: np.ndarray
    """(sentences, rows + 1)"""
    closing: np.ndarray
    """(sentences, rows + 1)"""
    lasting: np.ndarray
    """(sentences, lengths)"""
    lengths: np.ndarray
    """(lengths,) rising numbers of rows."""

    def table(self, sentence: int, starts: np.ndarray) -> np.ndarray:
        """(starts, lengths) log-odds; minus infinity for a span that outlasts the video."""
        stops, rows = starts[:, None] + self.lengths, self.closing.shape[1] - 1
        odds = self.opening[sentence, starts, None] + self.closing[sentence, stops.clip(max=rows)]
        return np.where(stops <= rows, odds + self.lasting[sentence], -np.inf)


def span_odds(looks: np.ndarray, bounds: np.ndarray, typical: np.ndarray, lengths: np.ndarray) -> SpanOdds:
    """Each span on its own, from (sentences, rows) `ClassMeans.evidence` and (sentences,) typical numbers of rows.

    `bounds` has (sentences, 2, rows) logits that a row is the first of the sentence's moment, and that it is the last.
    """
    sums = np.pad(_MEANS * looks.cumsum(1, dtype=float), ((0, 0), (1, 0)))
    cues = log_softmax(bounds, axis=2) + np.log(looks.shape[1])
    deviations = np.log(lengths / typical[:, None]) / _SPREAD
    widths = np.gradient(lengths) if len(lengths) > 1 else 1
    return SpanOdds(
        opening=np.pad(cues[:, 0], ((0, 0), (0, 1))) - sums + _MOMENT,
        closing=np.pad(cues[:, 1], ((0, 0), (1, 0))) + sums,
        lasting=log_softmax(np.log(widths / lengths) - deviations**2 / 2, axis=1),
        lengths=lengths,
    )


def in_context(alone: SpanOdds, transitions: np.ndarray) -> SpanOdds:
    """The log-probability of each span, over all sequences. `transitions` is as `transition_probabilities` gives it."""
    backwards = SpanOdds(alone.closing[:, ::-1], alone.opening[:, ::-1], alone.lasting, alone.lengths)
    before, total = _sweep(alone, transitions)
    after, _ = _sweep(backwards, transitions.T)
    return SpanOdds(alone.opening + before - total, alone.closing + after[:, ::-1], alone.lasting, alone.lengths)


def blend(logits: np.ndarray, ordered: np.ndarray, weight: float) -> np.ndarray:
    """The networks' logits of some spans, with the log-probabilities of `in_context` given a `weight` in (0, 1)."""
    own = logits - logsumexp(logits)
    return (1 - weight) * own + weight * np.logaddexp(ordered, own + np.log(_UNEXPLAINED))


def _sweep(odds: SpanOdds, transitions: np.ndarray) -> tuple[np.ndarray, float]:
    """(sentences, rows + 1) log-odds of all that lies before a sentence that begins at each edge; and the total."""
    (sentences, edges), longest = odds.opening.shape, odds.lengths[-1]
    transitions, lasting = transitions.astype(float), np.ascontiguousarray(odds.lasting.T)
    ready = np.empty((edges, sentences + 1))
    opened = np.full((longest + edges, sentences), _NEVER)  # the first `longest` lie before the video
    ended, paused = np.full((2, sentences + 1), _NEVER)
    for edge in range(edges):
        by_length = opened[longest + edge - odds.lengths] + lasting
        best = by_length.max(0)
        ended[:-1] = best + np.log(np.exp(by_length - best).sum(0)) + odds.closing[:, edge]
        ended[-1] = _NEVER if edge else 0
        last = np.logaddexp(ended, paused)
        ready[edge] = last.max() + np.log(np.exp(last - last.max()) @ transitions)
        opened[longest + edge] = ready[edge, :-1] + odds.opening[:, edge]
        paused = np.logaddexp(paused, ended + _PAUSE)
    return ready[:, :-1].T, float(ready[-1, -1])
