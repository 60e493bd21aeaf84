"""How much of a library each pass of indexing has covered. It is read from the library, so it outlives any job."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from timespot.api.worker import Activity
from timespot.core.spans import PICTURE, SPEECH
from timespot.index.extractors import extractors_named
from timespot.index.extractors.picture import QuickExtractor
from timespot.media.discovery.kinds import SOUND_SUFFIXES
from timespot.store.catalogue import Entry, one_each
from timespot.store.folder import QUICK, LibraryFolder


@dataclass(frozen=True)
class Pass:
    """How far one pass of indexing has got through a library.

    Attributes:
        name: "quick", after which a video can be searched; or a channel.
        progress: From 0 to 1, by the videos' lengths.
    """

    name: str
    videos_done: int
    videos: int
    progress: float
    running: bool


def passes(folder: LibraryFolder, activity: Activity) -> list[Pass]:
    """In the order of work. A video whose file is away counts only for the passes that it has had."""
    extractors, heard = extractors_named(folder.settings.channels), folder.tracks(SPEECH).stamps()
    videos, found = one_each(folder.videos.entries()), []
    present = [video for video in videos if video.is_there()]
    sounds = {video for video in present if Path(video.path).suffix.lower() in SOUND_SUFFIXES}
    sounds |= {video for video in present if video.fingerprint in heard and not video.has_picture}
    for name, extractor in (({QUICK: QuickExtractor} if PICTURE in extractors else {}) | extractors).items():
        done = _done(folder, name, videos)
        waiting = [video for video in present if video not in done and (name == SPEECH or video not in sounds)]
        reached, total = folder.tracks(name).reached(), sum(video.duration for video in (*done, *waiting))
        left = sum(max(0, video.duration - reached.get(video.fingerprint, 0)) for video in waiting)
        is_running = bool(waiting) and activity.label.startswith(f"{extractor.activity} ") and activity.total > 0
        found.append(Pass(name, len(done), len(done) + len(waiting), 1 - left / total if total else 1.0, is_running))
    return found


def _done(folder: LibraryFolder, name: str, videos: Iterable[Entry]) -> set[Entry]:
    if name in (QUICK, PICTURE):
        return {video for video in videos if (video.has_picture if name == QUICK else video.ready)}
    tracks = folder.tracks(name).stamps()
    return {video for video in videos if video.fingerprint in tracks}
