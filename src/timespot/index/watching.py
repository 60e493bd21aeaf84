"""Keeping a library up to date while cards are copied into its folders."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any

from timespot.core.errors import TimespotError
from timespot.core.progress import BadVideo, Report
from timespot.core.spans import SPEECH
from timespot.index import sources
from timespot.index.extractors import checked_extractors
from timespot.index.extractors.base import Hearing
from timespot.media.discovery.identity import Stamp
from timespot.media.discovery.kinds import SUBTITLE_SUFFIXES
from timespot.media.discovery.walk import Found
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store.feature_folder import read_manifest
from timespot.store.folder import LibraryFolder
from timespot.store.settings import Settings

SETTLE = 2.0
"""Seconds unchanged, after which a file is taken to be whole. If it then grows, it is indexed again."""
RESCAN = 30.0
"""Seconds between looks that nothing prompts. A network drive, or a card that is put in, may send no event."""


def watch(
    folder: LibraryFolder,
    paths: Sequence[Path],
    index: Callable[..., Report],
    options: dict[str, Any],
    stop: Event,
    roots: Collection[str] | None = None,
) -> Iterator[Report]:
    """`index` is called with each batch of files and the options. `roots` is as for `present_files`."""
    for path in paths:
        if not path.is_dir() or read_manifest(path):
            raise TimespotError(f"{path} is not a folder of videos, so it cannot be watched.")
    channels = options.get("channels") or folder.settings.channels
    hearing = Hearing(*(options.pop(name, None) for name in ("speech_model", "language", "words")))
    sounds = SPEECH in checked_extractors(channels, DEFAULT_ENCODER, "auto", hearing)
    sources.remember(folder, paths)
    sources.check_remembers(folder)
    sources.follow_library(folder)
    sources.remember_hearing(folder, paths, hearing)
    look = partial(sources.present_files, folder, sounds=sounds, roots=roots)
    if paths and options.get("narration") is not None:
        folder.change_settings(partial(Settings.marked, places=paths, is_narration=options.pop("narration")))

    def reports() -> Iterator[Report]:
        """Each also says what has been skipped, or has gone missing, since the one before."""
        skipped, missing = set[str](), set[str]()
        for batch in _settled_files(folder, look, stop):
            sources.remember_links(folder, found := look())
            wanted = [file for file in batch if file in found.footage]  # not forgotten while it settled
            report = index(wanted, **options) if wanted else Report()
            gone = [places[0].path for places in sources.missing_videos(folder, None)]
            report.skipped |= {path: reason for path, reason in found.skipped.items() if path not in skipped}
            report.missing = [path for path in gone if path not in missing]
            skipped, missing = set(found.skipped), set(gone)
            yield report

    return reports()


def _settled_files(folder: LibraryFolder, look: Callable[[], Found], stop: Event) -> Iterator[list[Path]]:
    """Batches of files that are new or changed, and have stopped changing. Only the first batch may be empty."""
    given, is_first = dict[Path, Stamp](), True
    earlier, looked = stamps_of(look()), monotonic()
    for changed in _changes(folder, stop):
        for subtitles in (path for path in changed if path.suffix.lower() in SUBTITLE_SUFFIXES):
            given = {file: stamp for file, stamp in given.items() if file.parent not in subtitles.parents[:3]}
        is_waiting = is_first or bool(changed) or earlier != given
        if not is_waiting and monotonic() - looked < RESCAN:
            continue
        if stop.wait(max(0, looked + SETTLE - monotonic())):
            return
        stamps, looked = stamps_of(look()), monotonic()
        batch = [file for file, stamp in stamps.items() if earlier.get(file) == stamp != given.get(file)]
        given = {file: stamp for file, stamp in stamps.items() if stamp in (given.get(file), earlier.get(file))}
        earlier = stamps
        if batch or is_first:
            yield batch
        is_first = False


def _changes(folder: LibraryFolder, stop: Event) -> Iterator[set[Path]]:
    """The paths that have changed, at least once a second, in whichever of the library's folders are there."""
    import watchfiles
    from watchfiles._rust_notify import WatchfilesRustInternalError

    def present() -> list[str]:
        return [path for path in folder.settings.folders if Path(path).is_dir()]

    while not stop.is_set():
        if roots := present():
            try:
                quietly = {"yield_on_timeout": True, "ignore_permission_denied": True}
                for events in watchfiles.watch(*roots, stop_event=stop, rust_timeout=1000, **quietly):  # type: ignore[arg-type]
                    yield {Path(path) for _, path in events if not Path(path).is_relative_to(folder.path)}
                    if present() != roots:
                        break
            except WatchfilesRustInternalError:  # a name is not UTF-8, and the events that came with it are lost
                yield set(map(Path, roots))
            except OSError:  # a folder has gone, or the system will watch no more: rescans find the files
                pass
        if not stop.wait(1):
            yield set(map(Path, set(present()) - set(roots)))


def stamps_of(found: Found) -> dict[Path, Stamp]:
    stamps = {}
    for file in found.in_order():
        with suppress(BadVideo):  # it has gone since
            stamps[file] = Stamp.of(file)
    return stamps
