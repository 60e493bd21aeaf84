"""Find the moment that a sentence describes in long video.

The names below are the whole public interface; submodules may change in any release.
"""

from timespot.api.find import find, steps, transcript
from timespot.api.library import IndexedVideo, Library
from timespot.api.narrations import narrations
from timespot.api.results import Results
from timespot.api.teach import Lesson, teach
from timespot.core.errors import TimespotError
from timespot.core.report import Report
from timespot.core.spans import Evidence, Moment, Step
from timespot.core.words import Utterance
from timespot.exporting.export import export
from timespot.index.feature_folders.extract import extract
from timespot.media.decode.probe import VideoInfo, probe
from timespot.media.encode.cut import cut
from timespot.research.evaluation.ensemble import ensemble
from timespot.research.evaluation.report import Scores, evaluate
from timespot.research.predict import predict
from timespot.research.train import convert, train
from timespot.search.models import Model, load_model
from timespot.search.time.understanding import Understanding
from timespot.store.notes import Note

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
