"""A question through its stages: read it, retrieve, bound, and decide. Steps and teaching too."""

from timespot.search.by_example.pointers import MAX_EXAMPLES, MAX_SECONDS, Pointer
from timespot.search.comparison import Comparison
from timespot.search.english.dates import When
from timespot.search.judging.monitor import Monitor
from timespot.search.models import ZERO_SHOT, Model, grounder_for, load_model
from timespot.search.outline.chapters import Chapter
from timespot.search.searcher import MAX_BUDGET, MAX_TOP, Searcher, check_request, judge_for
from timespot.search.steps.find import Steps
from timespot.search.steps.lengths import StepLengths
from timespot.search.time.understanding import Understanding

__all__ = [
    "MAX_BUDGET",
    "MAX_EXAMPLES",
    "MAX_SECONDS",
    "MAX_TOP",
    "ZERO_SHOT",
    "Chapter",
    "Comparison",
    "Model",
    "Monitor",
    "Pointer",
    "Searcher",
    "StepLengths",
    "Steps",
    "Understanding",
    "When",
    "check_request",
    "grounder_for",
    "judge_for",
    "load_model",
]
