"""SQLite files that are created whole, carry a version, and fail with a message."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from timespot.core.errors import TimespotError, check_version
from timespot.core.files import replacing

FORMAT_VERSION = 1
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


@dataclass(frozen=True)
class Database:
    """Each use opens a connection of its own, so threads and processes can share one."""

    path: Path
    schema: str
    remedy: str

    def read(self, statement: str, *values: object) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._connected() as connection:
            return connection.execute(statement, values).fetchall()

    def revision(self) -> str:
        """Changes with every write. The file is not opened: closing it would drop other threads' locks."""
        with suppress(OSError):
            return str(self.path.stat().st_mtime_ns)
        return ""

    def read_tables(self, tables: Sequence[str], clause: str, *values: object) -> list[list[tuple]]:
        """Rows of each, as they were at one instant. A file from an earlier release may lack all but the first."""
        if not self.path.exists():
            return [[] for _ in tables]
        with self._connected() as connection:
            run = connection.execute
            run("BEGIN")
            held = {tables[0], *(name for (name,) in run("SELECT name FROM sqlite_master"))}
            return [run(f"SELECT * FROM {name} {clause}", values).fetchall() if name in held else [] for name in tables]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            self._create()
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _create(self) -> None:
        with self._explained(), FileLock(self.path.with_name(".lock")):
            if not self.path.exists():
                with replacing(self.path) as draft, closing(sqlite3.connect(draft)) as connection:
                    connection.executescript(f"{self.schema}; PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), closing(sqlite3.connect(self.path, timeout=60)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version < 1:
                raise TimespotError(f"{self.path} is damaged (it is empty). {self.remedy}")
            check_version(version, FORMAT_VERSION, self.path)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorname", "SQLITE_ERROR") in _DAMAGE:
                raise TimespotError(f"{self.path} is damaged ({error}). {self.remedy}") from error
            raise TimespotError(f"Cannot use {self.path}: {getattr(error, 'strerror', error)}.") from error
