"""SQLite files that are created whole, carry a version, and fail with a message."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from urllib.parse import quote

from timespot.core.errors import TimespotError, check_version
from timespot.core.files import make_private, replacing, write_bytes
from timespot.core.outputs import backup_name
from timespot.store.tracks import locked

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


@dataclass(frozen=True)
class Database:
    """Each use opens a connection of its own, so threads and processes can share one."""

    path: Path
    schema: str
    remedy: str = ""
    """For a damaged file that can be made again. Any other keeps each row twice, so that damage shows."""
    version: int = 1
    adapt: Callable[[sqlite3.Connection], None] | None = None
    """Makes a file of an older version read as this one, without changing it."""
    _sound: set[tuple[int, int]] = field(default_factory=set, compare=False)
    """The size and time of the file when it was last found whole."""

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
            for table, columns in () if self.remedy else self._columns().items():
                connection.execute(f"CREATE INDEX IF NOT EXISTS {table}_copy ON {table} ({', '.join(columns)})")
            yield connection
        self._found_sound()

    def mend(self) -> Path | None:
        """Replace a damaged file by the rows that are whole in it. Gives where the damaged one is kept, if it was."""
        try:
            self.read("SELECT 1")
            return None
        except TimespotError as error:
            if error.kind != "damaged-library":
                raise
        write_bytes(kept := backup_name(self.path.with_suffix(".damaged")), self.path.read_bytes())
        with closing(sqlite3.connect(":memory:")) as mended:
            mended.executescript(f"{self.schema}; PRAGMA user_version = {self.version}")
            for table, columns in self._columns().items():
                insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
                mended.executemany(insert, self._whole_rows(table, columns))
            mended.commit()
            write_bytes(self.path, mended.serialize())
        return kept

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
            self._check(connection)
            yield connection, version

    def _check(self, connection: sqlite3.Connection) -> None:
        """SQLite reads a file that is cut short as if it ended in zeros, and checks no row's types or values."""
        connection.execute("BEGIN")
        ((size,),) = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if (status := self.path.stat()).st_size < size:
            raise sqlite3.DatabaseError("it is cut short")
        if not self.remedy and (status.st_size, status.st_mtime_ns) not in self._sound:
            misfits = (f"SELECT 1 FROM {table} WHERE NOT ({_typed(each)})" for table, each in self._columns().items())
            is_whole = connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
            if not is_whole or any(connection.execute(each).fetchall() for each in misfits):
                raise sqlite3.DatabaseError("some of its rows are garbled")
            self._found_sound()
        connection.commit()

    def _found_sound(self) -> None:
        status = self.path.stat()
        self._sound.clear()
        self._sound.add((status.st_size, status.st_mtime_ns))

    def _columns(self) -> dict[str, dict[str, str]]:
        """By table, each column's type."""
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.executescript(self.schema)
            tables = empty.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
            listed = "SELECT name, lower(type) FROM pragma_table_info(?)"
            return {table: dict(empty.execute(listed, (table,))) for (table,) in tables.fetchall()}

    def _whole_rows(self, table: str, columns: dict[str, str]) -> list[tuple]:
        """Those that read alike whatever stands in for a lost end, and on which the table and its copy agree."""
        content, versions = self.path.read_bytes(), defaultdict[int, set[tuple]](set)
        size = min(int.from_bytes(content[16:18]) * int.from_bytes(content[28:32]), 2 * len(content) + (1 << 24))
        select = f"SELECT rowid, * FROM {table} {{}} WHERE {_typed(columns)} ORDER BY {{}}"
        for way, key in (("NOT INDEXED", "rowid"), (f"INDEXED BY {table}_copy", next(iter(columns)))):
            statements = [select.format(way, order) for order in (key, f"{key} DESC")]
            zeros, ones = (_readable(content.ljust(size, filling), statements) for filling in (b"\0", b"\xff"))
            for row in zeros & ones:
                versions[row[0]].add(row[1:])
        return [rows.pop() for _, rows in sorted(versions.items()) if len(rows) == 1]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TimespotError(f"Cannot use {self.path}: {error.strerror}.") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorname", "SQLITE_ERROR").startswith(_DAMAGE):
                cause = f"{self.path} is damaged ({error})."
                raise TimespotError(cause, self._remedy(), kind="damaged-library", path=self.path) from error
            raise TimespotError(f"Cannot use {self.path}: {error}.") from error

    def _remedy(self) -> str:
        if self.remedy:
            return self.remedy
        table, columns = list(self._columns().items())[-1]
        saved = f"{len(self._whole_rows(table, columns))} of its {table} can be saved."
        return f"{saved} To keep those, run: timespot restore. To add the rest from a backup: timespot restore FILE"


def _typed(columns: dict[str, str]) -> str:
    return " AND ".join(f"typeof({name}) IN ('{kind}', 'null')" for name, kind in columns.items())


def _readable(content: bytes, statements: list[str]) -> set[tuple]:
    """The rows that each statement gives before it fails."""
    rows = set[tuple]()
    for statement in statements:
        with closing(sqlite3.connect(":memory:")) as connection, suppress(sqlite3.Error, UnicodeError, MemoryError):
            connection.deserialize(content)
            rows.update(connection.execute(statement))
    return rows


def connect(path: Path) -> sqlite3.Connection:
    """To a file that exists. It is never created empty, and is opened read-only if it must be."""
    return sqlite3.connect(f"{_uri(path)}?mode=rw", timeout=60, uri=True)


def _uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share's goes into the path: file:////nas/share."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{quoted}" if quoted.startswith("/") else f"file:///{quoted}"
