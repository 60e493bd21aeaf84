"""What a command may do to a file that is in the way of its output.

Its own output it replaces, for as long as nobody has changed it. A file of the same kind it keeps beside the new one,
since that may be an output that was corrected or moved, or one of the first release, which left no record. Anything
else needs `force`.

The record is kept in the user's cache. A mark inside the file would not do: SRT and CSV have no place for one, and it
would survive a user's corrections.
"""

import filecmp
import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import platformdirs

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, replacing
from timespot.media.discovery.identity import fingerprint

log = logging.getLogger(__name__)

MAX_RECORDS = 2000
"""How many outputs are remembered."""


@dataclass(frozen=True)
class Output:
    """A file that a command is to write.

    Attributes:
        command: Who writes it. One command's output is not another's to replace.
        force: Replace whatever is there, and keep nothing.
        is_same_kind: Whether a file looks like this command's work. It may raise a TimespotError for no.
    """

    path: Path
    command: str
    force: bool = False
    is_same_kind: Callable[[Path], bool] = lambda _: False

    def check(self, inputs: Iterable[PathLike | None] = ()) -> None:
        """Call it before the work. One of the `inputs` is never replaced, even by force."""
        if is_among(self.path, inputs):
            raise UsageError(f"{self.path} is an input. Choose another name for the output.")
        _check_writable(self.path)
        if self._is_precious() and not self._is_recognised():
            writer = written_by(self.path)
            why = f"`{writer}` wrote it" if writer else "may hold corrections or footage that cannot be made again"
            raise TimespotError(
                f"{self.path} already exists, and {why}. Choose another name, or replace it with --force."
            )

    @contextmanager
    def writing(self, *, is_partial: bool = False) -> Iterator[Path]:
        """Yield the path, which the block must replace in one step, as `replacing` does.

        An output that `is_partial`, because some of the work failed, takes the place of none without keeping it.
        """
        is_kept = self._is_precious() or (is_partial and not self.force and has_content(self.path))
        kept = _keep(self.path) if is_kept else None
        try:
            yield self.path
        finally:
            if kept and filecmp.cmp(kept, self.path, shallow=False):  # the writing failed, or changed nothing
                kept.unlink()
            elif kept:
                log.warning("The earlier %s is kept as %s.", self.path, kept.name)
        _remember(self.path, self.command)

    def _is_precious(self) -> bool:
        return not self.force and has_content(self.path) and written_by(self.path) != self.command

    def _is_recognised(self) -> bool:
        with suppress(TimespotError, OSError):
            return self.is_same_kind(self.path)
        return False


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_among(path: Path, others: Iterable[PathLike | None]) -> bool:
    """Whether one of them is the same file: also through a link, or by another case where the disk ignores case."""
    for other in filter(None, others):
        if os.path.realpath(other) == os.path.realpath(path):
            return True
        with suppress(OSError):  # either may be absent
            if path.samefile(other):
                return True
    return False


def written_by(path: Path) -> str | None:
    """The command that left the file just as it is now, if one did."""
    try:
        return _record(path).read_text(encoding="utf-8")
    except OSError:
        return None


def backup_name(path: Path) -> Path:
    """One that is free. Its suffix keeps it out of `index`, and of a script's `*.jsonl`."""
    names = (f"{path.name}{f'.{number}' * (number > 1)}.bak" for number in count(1))
    return next(each for each in map(path.with_name, names) if not os.path.lexists(each))


def _check_writable(path: Path) -> None:
    try:
        if path.is_dir():
            raise TimespotError(f"{path} is a folder; name a file to write.")
        if path.exists() and not path.is_file():
            raise TimespotError(f"{path} is a device or a pipe; name a file to write.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise TimespotError(f"Cannot write {path}: {folder} is not a folder that you can write in.")
    except OSError as error:
        raise TimespotError(f"Cannot write {path}: {error.strerror}.") from error


def _keep(path: Path) -> Path:
    kept = backup_name(path)
    try:
        kept.hardlink_to(path.resolve())
    except OSError:  # a camera's card has no links
        with replacing(kept) as draft:
            shutil.copy2(path, draft)
    return kept


def _remember(path: Path, command: str) -> None:
    with suppress(OSError):  # without a cache, the next run takes it for someone else's
        record = _record(path)
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(command, encoding="utf-8")
        for old in sorted(record.parent.iterdir(), key=os.path.getmtime)[:-MAX_RECORDS]:
            old.unlink()


def _record(path: Path) -> Path:
    """Named by the file's place, time and content: a card's clock ticks only every two seconds."""
    stamp = repr((os.path.realpath(path.parent), path.name, path.stat().st_mtime_ns, fingerprint(path)))
    return platformdirs.user_cache_path("timespot") / "outputs" / hashlib.sha256(stamp.encode()).hexdigest()[:32]
