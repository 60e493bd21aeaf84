"""Sweeping up what kills leave in a library, and the search indexes that nothing uses any more."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from timespot.core.channels import SCREEN, SPEECH
from timespot.core.errors import TimespotError
from timespot.store.derived.vectors import drop_forgotten
from timespot.store.derived.words import WordIndex
from timespot.store.folder import QUICK, VECTOR_INDEXES, LibraryFolder

_DAY = 24 * 3600
_IDLE = 30 * _DAY
"""Seconds by which a vector index's last use may lag behind that of the others."""
_MOST_INDEXES = 6
"""Those of the picture, speech and screen, and of a few trained models."""
_RUN = ".run-*"


@contextmanager
def changing(folder: LibraryFolder) -> Iterator[None]:
    """Marks the library as being written to. The last run to end sweeps up, since no leftover can then be in use."""
    mark = folder.path / _RUN.replace("*", os.urandom(8).hex())
    with ExitStack() as running:
        with suppress(TimespotError, OSError), folder.locked():  # a read-only library fails later, if there is work
            running.enter_context(FileLock(mark))
        try:
            yield
        finally:
            with suppress(TimespotError, OSError), folder.locked():
                running.close()
                if all([_remove_if_ended(run) for run in folder.path.glob(_RUN)]):  # noqa: C419  (each is tried)
                    _sweep(folder)


def _remove_if_ended(mark: Path) -> bool:
    try:
        with FileLock(mark, timeout=0):
            pass
    except Timeout:
        return False
    mark.unlink(missing_ok=True)
    return True


def _sweep(folder: LibraryFolder) -> None:
    for leftover in (*_half_written(folder), *_spent_work(folder), *_unused_indexes(folder)):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
        else:
            with suppress(OSError):  # on Windows, a search may have it open
                leftover.unlink()
    prune_derived(folder)


def prune_derived(folder: LibraryFolder) -> None:
    """Remove from `search` every trace of the tracks that are gone."""
    folder.pictures.drop_spent()
    for index in folder.derived.glob(VECTOR_INDEXES):
        drop_forgotten(index, folder.contents)
    in_use = {folder.word_index_file(channel): channel for channel in (SPEECH, SCREEN)}
    for file in folder.derived.glob("*-words-*.sqlite"):
        if file in in_use:
            WordIndex(file).prune(folder.tracks(in_use[file]).stamps())
        else:
            file.unlink(missing_ok=True)


def _half_written(folder: LibraryFolder) -> Iterator[Path]:
    """A search may be writing one too, but only ever something that it can do without. Teaching cannot."""
    for pattern in (".*.json", ".*.sqlite", "features/.*", "unfinished/*/.*", "tracks/**/.*", "search/**/.*"):
        yield from folder.path.glob(f"{pattern}.*.part*")
    yield from (part for part in folder.models.glob("**/.*.part") if part.stat().st_mtime < time.time() - _DAY)


def _spent_work(folder: LibraryFolder) -> Iterator[Path]:
    quick, finished = folder.tracks(QUICK), folder.pictures.stamps()
    for tracks in folder.every_tracks():
        yield from tracks.drafts.glob("*.lock")
        yield from tracks.spent_drafts()
    yield from (path for path in (*quick.folder.glob("*.npy"), *quick.drafts.glob("*/")) if path.stem in finished)


def _unused_indexes(folder: LibraryFolder) -> Iterator[Path]:
    last_used = {index: index.stat().st_mtime for index in folder.derived.glob(VECTOR_INDEXES)}
    recent = sorted(last_used, key=last_used.__getitem__, reverse=True)
    yield from recent[_MOST_INDEXES:]
    yield from (index for index in recent if last_used[index] < last_used[recent[0]] - _IDLE)
