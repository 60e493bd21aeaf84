"""The library as programs see it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from timespot.common.errors import TimespotError, UsageError
from timespot.common.files import PathLike, as_paths
from timespot.common.progress import Progress, silent
from timespot.common.sentences import clean_sentence
from timespot.datasets.features import read_manifest
from timespot.encoders.hub import canonical
from timespot.encoders.jobs import Report
from timespot.encoders.spec import DEFAULT_ENCODER
from timespot.encoders.vision import Precision
from timespot.grounders.base import Grounder, assign
from timespot.grounders.models import ZERO_SHOT, Model, grounder_for, load_model
from timespot.grounders.zero_shot.method import zero_shot
from timespot.library.catalogue import Entry
from timespot.library.folder import Folder, named
from timespot.library.indexing import index_videos, take_features
from timespot.library.search import EXACT_UP_TO, Searcher
from timespot.media.discover import find_videos
from timespot.timeline.spans import Moment, Span

MAX_TOP = 1000


@dataclass(frozen=True)
class IndexedVideo:
    path: str
    duration: float


class Library:
    """A folder of indexed videos, by default the one that TIMESPOT_LIBRARY names or else the user's own.

    Keep one open to search repeatedly: it holds what it has loaded, and sees what other processes add.
    """

    def __init__(self, path: PathLike | None = None) -> None:
        self._folder = Folder(path)
        self._searcher = Searcher(self._folder)

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def encoder(self) -> str | None:
        """The encoder whose features it holds; None until something is indexed."""
        return self._folder.encoder

    def index(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        encoder: str | None = None,
        precision: Precision = "auto",
        progress: Progress = silent,
    ) -> Report:
        """Add videos, folders of them, or folders that `extract` wrote. A bad file is reported, not raised."""
        name, report, given = canonical(encoder) if encoder else None, Report(), as_paths(paths)
        if name:
            self._folder.check_encoder(name)
        for source in (path for path in given if read_manifest(path)):
            take_features(self._folder, source, report, progress)
        if others := [path for path in given if not read_manifest(path)]:
            name = name or self.encoder or DEFAULT_ENCODER
            index_videos(self._folder, find_videos(others), name, precision, report, progress)
            if report.done:
                progress("Preparing to search", 0, 1)
                zero_shot(name).warm_up()
        entries = self._folder.ready()
        if self.encoder and report.done and len(entries) > 1 and sum(e.duration for e in entries) > EXACT_UP_TO:
            self._searcher.prefilter(zero_shot(self.encoder)).build(entries, progress)
        return report

    def search(
        self, sentence: str, *, video: PathLike | None = None, top: int = 5, model: PathLike | Model = ZERO_SHOT
    ) -> list[Moment]:
        """The moments that fit the sentence best, in all videos or in one video or folder."""
        entries = None if video is None else self._named(self._folder.ready(), video)
        return [moment for _, moment in self._search(sentence, entries, top, model)]

    def videos(self) -> list[IndexedVideo]:
        """The fully indexed videos, in recording order."""
        return [IndexedVideo(e.path, round(e.duration, 3)) for e in self._folder.catalogue.in_order() if e.ready]

    def forget(self, paths: PathLike | Iterable[PathLike]) -> list[str]:
        """Drop videos, or all those under a folder, and return their paths. Files and notes are left alone."""
        every = self._folder.catalogue.entries()
        entries = list({entry: None for path in as_paths(paths) for entry in self._named(every, path)})
        self._folder.catalogue.remove([entry.path for entry in entries])
        self._folder.storage.remove(self._folder.catalogue.unused([entry.fingerprint for entry in entries]))
        return [entry.path for entry in entries]

    def _named(self, entries: list[Entry], name: PathLike) -> list[Entry]:
        found = named(entries, name)
        if not found:
            raise TimespotError(f"{name} is not in the library {self.path}. See what is with: timespot list")
        if len(found) > 1 and not Path(found[0].path).is_relative_to(os.path.realpath(name)):
            raise TimespotError(f"{name} could be {found[0].path} or {found[1].path}. Give its path.")
        return found

    def _grounder(self, model: PathLike | Model) -> Grounder:
        return grounder_for(load_model(model), self.encoder, self._folder.stride, f"the library {self.path}")

    def _search(
        self, sentence: str, entries: list[Entry] | None, top: int, model: PathLike | Model
    ) -> list[tuple[Entry, Moment]]:
        sentence = check_request(sentence, top)
        entries = entries or self._folder.ready()
        if not entries:
            raise TimespotError(f"The library {self.path} has no videos yet. Add some with: timespot index FOLDER")
        return self._searcher.search(sentence, self._grounder(model), entries, top)

    def _curve(self, sentence: str, entry: Entry, model: PathLike | Model) -> np.ndarray:
        """(n, 2) times and scores across a video. A method that scores only spans gives each time its best span's."""
        grounder = self._grounder(model)
        grounder, text = assign(grounder, *grounder.text.embed([clean_sentence(sentence)]))
        answer = self._searcher.answer(text, grounder, entry, Span(0, entry.duration), 20)
        if answer.curve is not None:
            return answer.curve
        times = np.arange(0, entry.duration, self._folder.stride)[:, None]
        inside = (times + self._folder.stride > answer.spans[:, 0]) & (times < answer.spans[:, 1])
        return np.column_stack([times, (inside * answer.scores).max(1)])


def check_request(sentence: str, top: int) -> str:
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"Ask for between 1 and {MAX_TOP} moments, not {top}.")
    return clean_sentence(sentence)
