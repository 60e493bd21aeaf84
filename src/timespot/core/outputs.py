"""A command replaces a file only if it wrote that file and nobody has changed it since; anything else needs --force.

Who wrote what is recorded in the user's cache: SRT and CSV have no place for a mark, and one would survive corrections.
"""

import glob
import hashlib
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

import platformdirs

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, fingerprint, write_bytes

log = logging.getLogger(__name__)

MAX_RECORDS = 2000
"""How many outputs are remembered."""
_ABANDONED = 60  # seconds without a write, after which a draft is taken for that of a run that was killed


@dataclass(frozen=True)
class Output:
    """A file that `command` is to write."""

    path: Path
    command: str
    force: bool = False

    def check(self, inputs: Iterable[PathLike | None] = ()) -> Self:
        """Call it before the work. One of the `inputs` is never replaced, even by force."""
        path = self.path
        if is_among(path, inputs):
            raise UsageError(f"{path} is an input. Choose another name for the output.")
        _check_writable(path)
        if not self.force and has_content(path) and (writer := written_by(path)) != self.command:
            why = f"`{writer}` wrote it" if writer else "may hold corrections or footage that cannot be made again"
            remedy = "Choose another name, or replace it with --force."
            raise TimespotError(f"{path} already exists, and {why}.", remedy, kind="output-exists", path=path)
        return self

    @contextmanager
    def writing(self, *, is_partial: bool = False) -> Iterator[Path]:
        """Yield the path, which the block must replace in one step, as `replacing` does.

        If the output `is_partial`, because some of the work failed, the one before it is kept beside it.
        """
        self.check()  # the file may have been corrected while the work went on
        if is_partial and not self.force and has_content(self.path):
            write_bytes(kept := backup_name(self.path), self.path.read_bytes())
            log.warning("The earlier %s is kept as %s.", self.path, kept.name)
        yield self.path
        for draft in self.path.parent.glob(f".{glob.escape(self.path.name[:50])}.{'[0-9a-f]' * 8}.part"):
            with suppress(OSError):
                if draft.stat().st_mtime < time.time() - _ABANDONED:
                    draft.unlink()
        with suppress(OSError):  # without a cache, the next run needs force
            record = _record(self.path)
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(self.command, encoding="utf-8")
            for old in sorted(record.parent.iterdir(), key=os.path.getmtime)[:-MAX_RECORDS]:
                old.unlink()


def has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0


def is_among(path: Path, others: Iterable[PathLike | None]) -> bool:
    """Whether one of them is this existing file: also through a link, or by another case where the disk ignores it."""
    return os.path.exists(path) and any(other and os.path.exists(other) and path.samefile(other) for other in others)


def written_by(path: Path) -> str | None:
    """The command that left the file just as it is now, if one did."""
    with suppress(OSError):
        return _record(path).read_text(encoding="utf-8")
    return None


def backup_name(path: Path) -> Path:
    """One that is free. Its suffix keeps it out of `index`, and of a script's `*.jsonl`."""
    names = (f"{path.name}.{number}.bak" if number > 1 else f"{path.name}.bak" for number in count(1))
    return next(each for each in map(path.with_name, names) if not os.path.lexists(each))


def _check_writable(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise TimespotError(f"{path} is {kind}; name a file to write.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise TimespotError(f"Cannot write {path}: {folder} is not a folder that you can write in.")
    except OSError as error:
        raise TimespotError(f"Cannot write {path}: {error.strerror}.") from error


def _record(path: Path) -> Path:
    """Named by the file's place, time and content: a card's clock ticks only every two seconds."""
    stamp = repr((os.path.realpath(path.parent), path.name, path.stat().st_mtime_ns, fingerprint(path)))
    return platformdirs.user_cache_path("timespot") / "outputs" / hashlib.sha256(stamp.encode()).hexdigest()[:32]
