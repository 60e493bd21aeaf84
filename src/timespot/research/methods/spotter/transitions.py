"""Which training sentence tends to follow which, and how long each lasts. NumPy only."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from timespot.core.encoder import Text
from timespot.research.datasets.training_set import TrainingSet

# Chosen by cross-validation on CaptainCook4D's training and validation videos.
_REACH = 8  # sentences up to this many places apart in a track are counted as neighbours
_DECAY = 0.35  # a pair counts 1, times this for each sentence between them, since those may be skipped
_UNORDERED = 0.005  # added for each pair of neighbours, in both directions, since steps get swapped
_UNSEEN = 0.1  # the count that each sentence shares among all successors, so that no order is impossible


def recurring_sentences(data: TrainingSet, most: int) -> dict[str, Text]:
    """Up to `most` sentences that occur in several videos, the commonest first. One alone has no order: then none."""
    examples = {example.query.text: example for example in data.examples}
    videos = Counter(text for text, _ in sorted({(example.query.text, example.video) for example in data.examples}))
    recurring = [text for text, count in videos.most_common(most) if count > 1]
    return {text: examples[text].text for text in recurring} if len(recurring) > 1 else {}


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
