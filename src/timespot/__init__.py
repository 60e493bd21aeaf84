"""Find the moment that a sentence describes in long video.

The names below are the whole public interface; submodules may change in any release.
"""

from timespot.common.errors import TimespotError
from timespot.common.report import Report
from timespot.evaluation.ensemble import ensemble
from timespot.evaluation.report import Scores, evaluate
from timespot.exporting.export import export
from timespot.grounders.models import Model, load_model
from timespot.indexing.to_folder import extract
from timespot.library import IndexedVideo, Library
from timespot.media.cut import cut
from timespot.media.probe import VideoInfo, probe
from timespot.results import Results
from timespot.search.understanding import Understanding
from timespot.store.notes import Note
from timespot.timeline.spans import Evidence, Moment, Step
from timespot.timeline.words import Utterance
from timespot.workflows.find import find, steps, transcript
from timespot.workflows.narrations import narrations
from timespot.workflows.predict import predict
from timespot.workflows.research import convert, train
from timespot.workflows.teach import Lesson, teach

__version__ = "0.2.0"
__all__ = [
    "Evidence",
    "IndexedVideo",
    "Lesson",
    "Library",
    "Model",
    "Moment",
    "Note",
    "Report",
    "Results",
    "Scores",
    "Step",
    "TimespotError",
    "Understanding",
    "Utterance",
    "VideoInfo",
    "convert",
    "cut",
    "ensemble",
    "evaluate",
    "export",
    "extract",
    "find",
    "load_model",
    "narrations",
    "predict",
    "probe",
    "steps",
    "teach",
    "train",
    "transcript",
]
