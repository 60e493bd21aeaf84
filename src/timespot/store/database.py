"""SQLite files that are created whole, carry a version, and fail with a message."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import quote

from timespot.core.errors import TimespotError, check_version
from timespot.core.files import make_private, replacing
from timespot.store.tracks import locked

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


@dataclass(frozen=True)
class Database:
    """Each use opens a connection of its own, so threads and processes can share one."""

    path: Path
    schema: str
    remedy: str = ""
    """For a damaged file."""
    version: int = 1
    adapt: Callable[[sqlite3.Connection], None] | None = None
    """Makes a file of an older version read as this one, without changing it."""

    def read(self, statement: str, *values: object) -> list[tuple]:
        with self.reading() as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The tables as they are at one instant; empty ones if there is no file."""
        if not self.path.exists():
            with closing(sqlite3.connect(":memory:")) as connection:
                connection.executescript(self.schema)
                yield connection
            return
        with self._connected() as (connection, version):
            if version < self.version and self.adapt:
                self.adapt(connection)
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """What it deletes is overwritten. Readers go on until it commits, however much it changes."""
        if not self.path.exists():
            self._create()
        with self._connected() as (connection, version), connection:
            if version < self.version:
                cause = f"{self.path} is of an older format, and was read-only or busy when it was opened."
                raise TimespotError(cause, "Make it writable, and try again.", kind="cannot-write", path=self.path)
            connection.executescript("PRAGMA secure_delete = ON; PRAGMA cache_spill = OFF; BEGIN IMMEDIATE")
            yield connection

    def revision(self) -> str:
        """Changes with every write. The file is not opened: closing it would drop other threads' locks."""
        with suppress(OSError):
            return str(self.path.stat().st_mtime_ns)
        return ""

    def _create(self) -> None:
        make_private(self.path.parent)
        with self._explained(), locked(self.path.with_name(".lock")):
            if not self.path.exists():
                with replacing(self.path, named=True) as draft, closing(sqlite3.connect(draft)) as connection:
                    connection.executescript(f"{self.schema}; PRAGMA user_version = {self.version}")

    @contextmanager
    def _connected(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        with self._explained(), closing(connect(self.path)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version < 1:
                raise sqlite3.DatabaseError("it is empty")
            check_version(version, self.version, self.path)
            yield connection, version

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TimespotError(f"Cannot use {self.path}: {error.strerror}.") from error
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "SQLITE_ERROR").startswith(_DAMAGE):
                cause = f"{self.path} is damaged ({error})."
                raise TimespotError(cause, self.remedy, kind="damaged-library", path=self.path) from error
            raise TimespotError(f"Cannot use {self.path}: {error}.") from error


def connect(path: Path) -> sqlite3.Connection:
    """To a file that exists. It is never created empty, and is opened read-only if it must be."""
    return sqlite3.connect(f"{_uri(path)}?mode=rw", timeout=60, uri=True)


def _uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share's goes into the path: file:////nas/share."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{quoted}" if quoted.startswith("/") else f"file:///{quoted}"
