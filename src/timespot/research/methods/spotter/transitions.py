"""Which training sentence tends to follow which, and how long each lasts. NumPy only."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from timespot.models.encoder.text import Text
from timespot.research.datasets.training_set import TrainingSet


@dataclass(frozen=True)
class Smoothing:
    """Chosen by cross-validation on CaptainCook4D's training and validation videos."""

    reach: int = 8
    """Sentences up to this many places apart in a track are counted as neighbours."""
    decay: float = 0.35
    """A pair counts 1, times this for each sentence between them, since those may be skipped."""
    unordered: float = 0.005
    """Added for each pair of neighbours, in both directions, since steps get swapped."""
    unseen: float = 0.1
    """The count that each sentence shares among all successors, so that no order is impossible."""


SMOOTHING = Smoothing()


def recurring_sentences(data: TrainingSet, most: int) -> dict[str, Text]:
    """Up to `most` sentences that occur in several videos, the commonest first. One alone has no order: then none."""
    examples = {example.query.text: example for example in data.examples}
    videos = Counter(text for text, _ in sorted({(example.query.text, example.video) for example in data.examples}))
    recurring = [text for text, count in videos.most_common(most) if count > 1]
    return {text: examples[text].text for text in recurring} if len(recurring) > 1 else {}


def transition_probabilities(data: TrainingSet, sentences: Sequence[str]) -> np.ndarray:
    """(n + 1, n + 1) that a column's sentence follows a row's. Index n is a video's start, or its end."""
    numbers, edge = {sentence: number for number, sentence in enumerate(sentences)}, len(sentences)
    counts = np.full((edge + 1, edge + 1), SMOOTHING.unseen / (edge + 1))
    for track in data.tracks:
        said = [edge, *(numbers[e.query.text] for e in track if e.query.text in numbers), edge]
        for apart in range(1, SMOOTHING.reach + 1):
            earlier, later = said[:-apart], said[apart:]
            np.add.at(counts, (earlier, later), SMOOTHING.decay ** (apart - 1) + SMOOTHING.unordered)
            np.add.at(counts, (later, earlier), SMOOTHING.unordered)
    return (counts / counts.sum(1, keepdims=True)).astype(np.float32)


def typical_seconds(data: TrainingSet, sentences: Sequence[str]) -> np.ndarray:
    """(n,) the geometric mean of each sentence's lengths, with the median of all lengths as one more of them."""
    logs, said = np.log(data.lengths().clip(1e-3)), np.array([example.query.text for example in data.examples])
    usual = np.median(logs)
    return np.exp([np.append(logs[said == sentence], usual).mean() for sentence in sentences]).astype(np.float32)
