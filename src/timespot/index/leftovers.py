"""Sweeping up what kills leave in a library, and the search indexes that nothing uses any more."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from timespot.core.errors import TimespotError
from timespot.store.folder import QUICK, LibraryFolder

_DAY = 24 * 3600
_IDLE = 30 * _DAY  # by which a vector index's last use may lag behind that of the others


@contextmanager
def changing(folder: LibraryFolder) -> Iterator[None]:
    """Marks the library as being written to. The last run to end sweeps up, since no leftover can then be in use."""
    with ExitStack() as running:
        with suppress(TimespotError, OSError), folder.locked():  # a read-only library fails later, if there is work
            running.enter_context(FileLock(folder.path / f".run-{os.urandom(8).hex()}"))
        try:
            yield
        finally:
            with suppress(TimespotError, OSError), folder.locked():
                running.close()
                for mark in folder.path.glob(".run-*"):
                    with FileLock(mark, timeout=0):  # raises if that run goes on
                        pass
                    mark.unlink(missing_ok=True)
                for leftover in list(_leftovers(folder)):
                    with suppress(OSError):  # on Windows, a search may have it open
                        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
                folder.prune_derived()


def _leftovers(folder: LibraryFolder) -> Iterator[Path]:
    """A search may be writing a file too, but only ever one that it can do without. Teaching cannot."""
    for pattern in (".*.json", ".*.sqlite", "features/.*", "unfinished/*/.*", "tracks/**/.*", "search/**/.*"):
        yield from folder.path.glob(f"{pattern}.*.part*")
    yield from (part for part in folder.models.glob("**/.*.part") if part.stat().st_mtime < time.time() - _DAY)
    for tracks in folder.every_tracks():
        yield from tracks.drafts.glob("*.lock")
        yield from tracks.spent_drafts()
    quick, finished = folder.tracks(QUICK), folder.pictures.stamps()
    yield from (path for path in (*quick.folder.glob("*.npy"), *quick.drafts.glob("*/")) if path.stem in finished)
    last_used = {index: index.stat().st_mtime for index in folder.vector_index_folders()}
    yield from (index for index, used in last_used.items() if used < max(last_used.values()) - _IDLE)
