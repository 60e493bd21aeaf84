"""Bringing a library of format 1, from timespot 0.1.0 or 0.2.0, to format 2. No other module knows of format 1.

In format 2 the catalogue always has its table `former`, and `search` holds other files. Tracks, notes, collections
and models are the same in both, and are not touched. The old releases refuse format 2, as they must: their `forget`
would leave a video's words and keys in the new files.

Each step is whole or not done, and may be done again, so a killed migration is finished by the next opening.
"""

import logging
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from timespot.core.errors import TimespotError
from timespot.core.files import read_json, write_json
from timespot.store.database import connect
from timespot.store.tracks import is_writable

log = logging.getLogger(__name__)

_OLD_INDEXES = "[0-9a-f]" * 16, "*-words-*.sqlite*", "meanings-*.npz"
_FORMER = """TABLE IF NOT EXISTS former (
    id INTEGER NOT NULL, path TEXT NOT NULL, fingerprint TEXT NOT NULL,
    duration REAL NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL, ready INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, path)
)"""


def migrate(library: Path, back_up: Callable[[], None]) -> None:
    """Does nothing to a library that is new or read-only."""
    manifest, catalogue = library / "library.json", library / "catalogue.sqlite"
    if not (old := list(filter(_is_old, (manifest, catalogue)))) or not all(map(is_writable, (library, *old))):
        return
    try:
        with FileLock(library / ".lock", timeout=5):  # another process may have migrated it meanwhile
            if all(map(_is_old, old)):
                back_up()
            for index in [path for pattern in _OLD_INDEXES for path in library.glob(f"search/{pattern}")]:
                if any(map(_is_old, old)):
                    shutil.rmtree(index) if index.is_dir() else index.unlink()
            if _is_old(manifest):
                write_json(manifest, read_json(manifest) | {"format_version": 2})
            if _is_old(catalogue):
                with closing(connect(catalogue)) as connection:
                    connection.executescript(f"BEGIN IMMEDIATE; CREATE {_FORMER}; PRAGMA user_version = 2; COMMIT")
                log.info("Upgraded %s. It is searched more slowly until it is next indexed.", library)
    except (TimespotError, OSError, sqlite3.Error) as error:
        log.warning("The library %s cannot be upgraded now, so it can only be searched: %s", library, error)


def adapt_catalogue(connection: sqlite3.Connection) -> None:
    """For a library that could not be migrated. A temporary table is no part of the file."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'former'").fetchone():
        connection.executescript(f"PRAGMA temp_store = MEMORY; CREATE TEMP {_FORMER}")


def _is_old(file: Path) -> bool:
    """One that is missing or damaged is not: that is for its reader to tell."""
    with suppress(TimespotError, sqlite3.Error):
        if file.suffix == ".json":
            return read_json(file).get("format_version") == 1
        with closing(connect(file)) as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0] == 1
    return False
