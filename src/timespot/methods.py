"""What a package needs to add a method, which it then names as an entry point in the group `timespot.methods`.

It needs the extra `train`.
"""

from timespot.core.encoder import Text
from timespot.core.grounder import Answer
from timespot.core.rows import Features
from timespot.core.spans import Span, nms
from timespot.research.datasets import Example, TrainingSet
from timespot.research.methods.trainable import Batch, Settings, Shape, Trainable, padded, padded_tokens

__all__ = [
    "Answer",
    "Batch",
    "Example",
    "Features",
    "Settings",
    "Shape",
    "Span",
    "Text",
    "Trainable",
    "TrainingSet",
    "nms",
    "padded",
    "padded_tokens",
]
