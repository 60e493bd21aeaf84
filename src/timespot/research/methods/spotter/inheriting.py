"""What a Spotter that is trained further keeps. Beside its networks it holds tables whose sizes follow the data."""

import numpy as np
import torch
from torch import Tensor

from timespot.research.datasets.training_set import TrainingSet

State = dict[str, Tensor]
_SAME = 0.999  # the cosine between two vectors of one sentence
_ORDER = ("recurring", "transitions", "typical_seconds")
_LEAST_RATE = 0.03  # chosen on CaptainCook4D's validation videos


def merged(earlier: State, fresh: State, most_rivals: int, data: TrainingSet) -> State:
    """The `earlier` model's state, extended by that of a `fresh` one for the new data."""
    earlier = {name: tensor.cpu() for name, tensor in earlier.items()}
    state = {name: tensor for name, tensor in earlier.items() if name not in _ORDER}
    state |= _rivals(earlier, fresh, most_rivals) | _longer_spans(earlier, fresh)
    wider = max(earlier, fresh, key=lambda candidate: _share_among(candidate.get("recurring"), data))
    return state | {name: wider[name] for name in _ORDER if name in wider}


def recognition_rate(earlier: State, data: TrainingSet) -> float:
    """Known sentences are hardly learned again: a few videos would be learned by heart, and the many forgotten."""
    return max(_LEAST_RATE, 1 - _share_among(earlier["rivals"], data))


def _rivals(earlier: State, fresh: State, most: int) -> State:
    """The new sentences first, so that they are the ones kept."""
    others = ~(earlier["rivals"] @ fresh["rivals"].T > _SAME).any(1)
    return {name: torch.cat([fresh[name], earlier[name][others]])[:most] for name in ("rivals", "rival_words")}


def _longer_spans(earlier: State, fresh: State) -> State:
    """Lengths that the earlier model lacked start out with the bias of its longest."""
    state: State = {}
    for name in (name for name in earlier if name.endswith(".length_bias")):
        if (more := len(fresh[name]) - len(earlier[name])) > 0:
            lengths = name.replace("length_bias", "lengths")
            state |= {name: torch.cat([earlier[name], earlier[name][-1:].repeat(more)]), lengths: fresh[lengths]}
    return state


def _share_among(sentences: Tensor | None, data: TrainingSet) -> float:
    """Of the examples, those whose sentence is one of these (n, width) vectors."""
    if sentences is None:
        return 0.0
    known = sentences.cpu().numpy()
    return float(np.mean([np.any(known @ example.text.vector > _SAME) for example in data.examples]))
