"""Find the moment that a sentence describes in long video.

The names below are the whole public interface; submodules may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

from timespot.api.collections import Collections
from timespot.api.coverage import Pass
from timespot.api.exports import Clip
from timespot.api.find import find, steps, transcript
from timespot.api.indexing import Indexing, IndexingStatus
from timespot.api.library import Library
from timespot.api.media import Media
from timespot.api.results import Results
from timespot.api.teach import Lesson, teach
from timespot.api.videos import IndexedVideo, Place
from timespot.core.errors import TimespotError
from timespot.core.report import Report
from timespot.core.spans import Evidence, Moment, Step
from timespot.core.words import Utterance
from timespot.exporting.export import export
from timespot.index.feature_folders.extract import extract
from timespot.media.decode.probe import VideoInfo, probe
from timespot.media.encode.cut import cut
from timespot.search import Model, Understanding, load_model
from timespot.store.collections import Collection, Kept, Origin
from timespot.store.notes import Note

_RESEARCH = {
    "Scores": "evaluation.report",
    "convert": "convert",
    "ensemble": "evaluation.ensemble",
    "evaluate": "evaluation.report",
    "predict": "predict",
    "train": "train",
}
"""The module of `timespot.research` that has each name. It is loaded when the name is first used."""

if TYPE_CHECKING:
    from timespot.research.convert import convert
    from timespot.research.evaluation.ensemble import ensemble
    from timespot.research.evaluation.report import Scores, evaluate
    from timespot.research.predict import predict
    from timespot.research.train import train
else:

    def __getattr__(name: str) -> object:
        if name not in _RESEARCH:
            raise AttributeError(f"module 'timespot' has no attribute {name!r}")
        return getattr(importlib.import_module(f"timespot.research.{_RESEARCH[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_RESEARCH]


__version__ = "0.2.0"
__all__ = [
    "Clip",
    "Collection",
    "Collections",
    "Evidence",
    "IndexedVideo",
    "Indexing",
    "IndexingStatus",
    "Kept",
    "Lesson",
    "Library",
    "Media",
    "Model",
    "Moment",
    "Note",
    "Origin",
    "Pass",
    "Place",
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
    "predict",
    "probe",
    "steps",
    "teach",
    "train",
    "transcript",
]
