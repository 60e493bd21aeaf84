"""Taking a run's files into a library's catalogue, but for those that are forgotten."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from timespot.core.rows import row_count
from timespot.core.spans import PICTURE
from timespot.index import inheritance, sources
from timespot.index.extractors.base import Extractor
from timespot.index.forgetting import drop_places
from timespot.index.loop import FORGOTTEN, Run, Withdrawn
from timespot.index.recognition import Recogniser
from timespot.media.discovery.identity import REEL, Stamp, VideoFile
from timespot.models.encoder.spec import encoder_spec
from timespot.store.catalogue import Entry, by_content
from timespot.store.folder import QUICK, LibraryFolder
from timespot.store.settings import is_under

log = logging.getLogger(__name__)

Places = Mapping[str, Sequence[Path]]
"""By content, the paths of a run that hold it."""

_ROWS_APART = 3  # by which two measurements of a length may differ


class Intake:
    """Of some paths. Those that the user has `named` are taken whatever they are.

    `heeded` are the marks of forgotten folders that were allowed for in choosing the paths. Any other is newer.
    """

    def __init__(
        self, folder: LibraryFolder, paths: Sequence[Path], named: Collection[Path], heeded: Collection[str], run: Run
    ) -> None:
        self.paths, self._folder, self._named, self._heeded, self._run = paths, folder, named, heeded, run
        self._recogniser, self._recorded = Recogniser(folder), {e.path: e for e in folder.catalogue.recorded()}

    def places(self, extractors: Mapping[str, Extractor]) -> Places:
        """Only the files that are new or changed, or that lack a track or a signature, are opened."""
        folder, run, barred = self._folder, self._run, self._recogniser.barred_files()
        others = [folder.tracks(channel).stamps() for channel in extractors if channel not in (QUICK, PICTURE)]
        finished = folder.pictures.stamps()
        for number, path in enumerate(self.paths):
            run.progress("Checking files", number, len(self.paths))
            entry = self._recorded.get(str(path))
            with run.attempt(path):
                if entry and entry.is_untouched() and self._recogniser.is_signed(content := entry.fingerprint):
                    if entry.ready == (content in finished) and all(content in tracks for tracks in others):
                        run.known[path] = entry.stamp, content
                        continue
                elif not entry and path not in self._named and (str(path), Stamp.of(path).modified) in barred:
                    raise Withdrawn
                for file in run.opened([path]):
                    self._take(file, next(iter(extractors.values())).encoder)
        self._follow_moves()
        places = defaultdict(list)
        for path, (_, content) in run.known.items():
            places[content].append(path)
        return places

    def finish(self, *, quick: bool) -> None:
        """Take the signatures that were put off. A quick pass takes only those that notes depend on."""
        folder, run = self._folder, self._run
        noted = {note[0] for note in folder.notes.by_content()} if quick else None
        unsigned = {c: path for path, (_, c) in run.known.items() if not self._recogniser.is_signed(c)}
        waiting = [path for content, path in unsigned.items() if noted is None or content in noted]
        for number, file in enumerate(run.opened(waiting)):
            run.progress(f"Taking the signature of {file.video.path.name}", number, len(waiting))
            with run.attempt(file.video.path):
                self._recogniser.sign(Entry.of(file), file.video)
        done, videos = set(run.report.done), by_content(folder.catalogue.every_place())
        if new := [content for path, (_, content) in run.known.items() if str(path) in done]:
            older = [places for content, places in videos.items() if not self._recogniser.is_signed(content)]
            inheritance.adopt_by_sight(folder, new, older)

    def _take(self, file: VideoFile, encoder: str) -> None:
        folder, path = self._folder, file.video.path
        is_new, is_named = str(path) not in self._recorded, path in self._named
        if file.video.tags.get("handler_name") == REEL and is_new and not is_named:
            self._run.report.skipped[str(path)] = "a reel that timespot exported"
            return
        file, media = self._recogniser.identify(file)
        folder.start(encoder, encoder_spec(encoder).stride)
        with folder.writing():
            if is_under(str(path), self._newer_marks()) or not self._recogniser.admit(file, media, is_named=is_named):
                raise Withdrawn
            _refit(folder, file)
            is_copy = is_new and folder.catalogue.places_of(file.fingerprint)
            record(folder, file)
            if not is_copy or "creation_time" in file.video.tags:  # a remux may have lost the original's date
                folder.recordings.save({file.fingerprint: file.video.tags})
        self._run.known[path] = file.stamp, file.fingerprint

    def _newer_marks(self) -> set[str]:
        return set(self._folder.settings.forgotten).difference(self._heeded)

    def _follow_moves(self) -> None:
        """Marks follow their footage, and so may turn out to cover files that have just been taken."""
        if self._recogniser.moves:
            sources.follow_moves(self._folder, self._recogniser.moves, self._recorded)
            marks = self._newer_marks()
            going = {str(path) for path in self._run.known if is_under(str(path), marks)} - self._recorded.keys()
            with self._folder.writing():
                drop_places(self._folder, [entry for entry in self._folder.catalogue.recorded() if entry.path in going])
            for path in going:
                del self._run.known[Path(path)]
                self._run.report.skipped[path] = FORGOTTEN


def record(folder: LibraryFolder, file: VideoFile) -> None:
    content, ready = file.fingerprint, folder.tracks(PICTURE).has(file.fingerprint)
    path, own = str(file.video.path), file.file_fingerprint
    folder.catalogue.record(path, content, file.video.duration, file.stamp, ready=ready, own=own)
    if ready:
        folder.tracks(QUICK).remove(content)


def _refit(folder: LibraryFolder, file: VideoFile) -> None:
    """An earlier release may have measured it otherwise. If it is longer, only the rest is encoded."""
    mapped, wanted = folder.tracks(PICTURE).mapped(file.fingerprint), row_count(file.video.duration, folder.stride)
    if mapped is not None and abs(len(mapped) - wanted) > _ROWS_APART:
        log.info("The features of %s do not fit its length, so it is indexed again.", file.video.path)
        rows, mapped = np.array(mapped), None  # Windows deletes no file that is open
        folder.tracks(PICTURE).remove(file.fingerprint)
        if len(rows) < wanted and len(file.video.segments) == 1:
            inheritance.resume_from(folder, PICTURE, file.fingerprint, rows, (len(rows) - 1) * folder.stride)
