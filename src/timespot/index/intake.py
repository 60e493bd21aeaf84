"""Taking a run's files into a library's catalogue, but for those that are forgotten."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.progress import BadVideo
from timespot.core.rows import row_count
from timespot.core.spans import PICTURE
from timespot.index import inheritance, sources
from timespot.index.extractors.base import Extractor
from timespot.index.forgetting import drop_places
from timespot.index.loop import CHANGED, FORGOTTEN, Run, Withdrawn
from timespot.index.recognition import Recogniser
from timespot.media.discovery.identity import CLIP_OF, REEL, VideoFile
from timespot.media.discovery.signature import Reading
from timespot.models.encoder.registry import encoder_spec
from timespot.store.catalogue import Entry, by_content
from timespot.store.folder import QUICK, LibraryFolder
from timespot.store.identities import Identity

log = logging.getLogger(__name__)

Places = Mapping[str, Sequence[Path]]
"""By content, the paths of a run that hold it."""

BATCH_BYTES = 1 << 30
"""Of the files that are read before any of them is made searchable: about ten seconds of a memory card."""
_ROWS_APART = 3  # by which two measurements of a length may differ


class Intake:
    """Of some paths. Those that the user has `named` are taken whatever they are."""

    def __init__(self, folder: LibraryFolder, paths: Sequence[Path], named: Collection[Path], run: Run) -> None:
        self.paths, self._folder, self._named, self._run = paths, folder, named, run
        self._recogniser, self._recorded = Recogniser(folder), {e.path: e for e in folder.catalogue.recorded()}
        self._moves: dict[str, str] = {}  # for each path, where its video was met before

    def take_in(self, extractors: Mapping[str, Extractor]) -> Iterator[Places]:
        """Reading a whole card takes minutes, so it pauses now and then with the videos that it has just read."""
        first, batch = next(iter(extractors.values())), list[VideoFile]()
        for number, path in enumerate(waiting := self._unsettled(extractors)):
            if sum(file.stamp.size for file in batch) > BATCH_BYTES:
                self._follow_moves()
                yield self.places(file.video.path for file in batch)
                batch.clear()
            self._run.progress(f"Reading {path.name}", number, len(waiting))
            with self._run.attempt(path):
                self._check_wanted(path)
                for file in self._run.opened([path]):
                    self._take(file, first)
                    batch.append(file)
        self._follow_moves()

    def places(self, paths: Iterable[Path]) -> Places:
        """Of those that have been taken in."""
        places = defaultdict(list)
        for path in filter(self._run.known.get, paths):
            places[self._run.known[path][1]].append(path)
        return places

    def finish(self) -> None:
        """Give what has been encoded the notes of videos that have no signature, if it looks the same."""
        if new := self.places(map(Path, self._run.report.done)):
            signed, videos = self._folder.identities.digests(), by_content(self._folder.catalogue.every_place())
            unsigned = [places for content, places in videos.items() if content not in signed]
            inheritance.adopt_by_sight(self._folder, list(new), unsigned)

    def _unsettled(self, extractors: Mapping[str, Extractor]) -> list[Path]:
        """The files that must be opened. The library's own come first, so that new ones can be compared with them."""
        run, recogniser, finished, waiting = self._run, self._recogniser, self._folder.pictures.stamps(), []
        others = [self._folder.tracks(channel).stamps() for channel in extractors if channel not in (QUICK, PICTURE)]
        barred = {path: content for content, video in recogniser.known.items() for path in video.barred}

        def is_settled(entry: Entry) -> bool:
            content = entry.fingerprint
            has_tracks = entry.ready == (content in finished) and all(content in tracks for tracks in others)
            return has_tracks and entry.is_untouched() and recogniser.has_met(content, Path(entry.path))

        for number, path in enumerate(self.paths):
            run.progress("Checking files", number, len(self.paths))
            with run.attempt(path):
                if (entry := self._recorded.get(str(path))) and is_settled(entry):
                    run.known[path] = entry.stamp, entry.fingerprint
                elif str(path) in barred and path not in self._named and recogniser.has_met(barred[str(path)], path):
                    raise Withdrawn
                else:
                    waiting.append(path)
        return sorted(waiting, key=lambda path: str(path) not in self._recorded)

    def _check_wanted(self, path: Path) -> None:
        """Its folder may be forgotten at any time. A file in there that was named once stays."""
        folder = self._folder
        if (
            path not in self._named
            and folder.settings.passes_over(str(path))
            and not folder.catalogue.by_path(str(path))
        ):
            raise Withdrawn

    def _take(self, file: VideoFile, extractor: Extractor) -> None:
        folder, path = self._folder, file.video.path
        is_new = str(path) not in self._recorded
        if is_new and path not in self._named and (export := self._as_export(file)):
            self._run.report.skipped[str(path)] = export
            return
        file, media = self._recogniser.identify(file)
        if not file.is_intact():
            raise BadVideo(CHANGED.format(path))
        folder.start(extractor.encoder, encoder_spec(extractor.encoder, extractor.stride).stride)
        with folder.writing():
            self._check_wanted(path)
            self._admit(file, media)
            _refit(folder, file)
            is_copy = is_new and folder.catalogue.places_of(file.fingerprint)
            record(folder, file)
            if not is_copy or "creation_time" in file.video.tags:  # a remux may have lost the original's date
                folder.recordings.save({file.fingerprint: file.video.tags})
        self._run.known[path] = file.stamp, file.fingerprint

    def _as_export(self, file: VideoFile) -> str | None:
        """What it is, if it only repeats footage. A clip is footage in a library that lacks its source."""
        if (handler := file.video.tags.get("handler_name", "")) == REEL:
            return "a reel that timespot exported"
        for source in self._recogniser.with_fingerprint(handler.removeprefix(CLIP_OF)):
            if source.banned or any(map(Entry.is_there, self._folder.catalogue.places_of(source.content))):
                return f"a clip that timespot cut from {Path(source.path).name}"
        return None

    def _admit(self, file: VideoFile, media: Reading | None) -> None:
        """Store what the file is, and let it inherit. Raises `Withdrawn` if that is something forgotten."""
        folder, content, path = self._folder, file.fingerprint, str(file.video.path)
        earlier = self._recogniser.known.get(content) or Identity(content)
        stored = video = folder.identities.of(content)
        is_named = file.video.path in self._named and stored.barred == earlier.barred  # else forgotten since
        is_new, last_path = not folder.catalogue.places_of(content), earlier.path
        if media and is_new and (is_named or not video.is_barred_at(path)):
            video = replace(video, heir=None)
            relatives = (each.content for each, _ in self._recogniser.relatives(media.signature.opening))
            for forebear in inheritance.inherit(folder, file, media, relatives):
                video, last_path = video.also_barred_as(forebear), last_path or forebear.path
        if is_named and video.is_barred_at(path):
            video = video.taken_back([path])
        is_forgotten = video.is_barred_at(path)
        barred = sorted({*video.barred, path}) if is_forgotten else video.barred
        video = replace(video.met_in(file, media), barred=barred, erased=is_forgotten and is_new)
        if video != stored:
            folder.identities.save([video])
        self._recogniser.learn(video)
        if last_path:
            self._moves[path] = last_path
        if video.erased:
            for tracks in folder.every_tracks():  # some other relative may have given it any
                tracks.remove(content)
        if is_forgotten:
            raise Withdrawn

    def _follow_moves(self) -> None:
        """Marks follow their footage, and so may turn out to cover files that have just been taken."""
        if moves := {new: old for new, old in self._moves.items() if new != old}:
            sources.follow_moves(self._folder, moves, self._recorded)
            settings, taken = self._folder.settings, (path for path in self._run.known if path not in self._named)
            going = set(filter(settings.passes_over, set(map(str, taken)) - self._recorded.keys()))
            with self._folder.writing():
                drop_places(self._folder, [entry for entry in self._folder.catalogue.recorded() if entry.path in going])
            for path in going:
                del self._run.known[Path(path)]
                self._run.report.skipped[path] = FORGOTTEN


def record(folder: LibraryFolder, file: VideoFile) -> None:
    content, ready = file.fingerprint, folder.tracks(PICTURE).has(file.fingerprint)
    path, own = str(file.video.path), file.mark.fingerprint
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
