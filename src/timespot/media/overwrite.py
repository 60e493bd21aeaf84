"""Which files an export may replace: its own, for as long as nobody has changed them.

A mark inside the file would not do. SRT and CSV have no place for one, and it would survive a user's corrections.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from timespot.common.errors import TimespotError
from timespot.common.files import replacing

MAX_RECORDS = 2000
"""How many exports are remembered. To replace an older one takes `force`."""


def is_own(path: Path) -> bool:
    """Whether the file is just as an export left it."""
    try:
        return _record(path, path.stat()).exists()
    except OSError:
        return False


def check_replaceable(path: Path, force: bool) -> None:
    """Refuse a target that cannot be written, or that holds something which could not be made again."""
    try:
        if path.is_dir():
            raise TimespotError(f"{path} is a folder; name a file to write.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise TimespotError(f"Cannot write {path}: {folder} is not a folder that you can write in.")
        is_precious = path.exists() and path.stat().st_size > 0 and not is_own(path)
    except OSError as error:
        raise TimespotError(f"Cannot write {path}: {error.strerror}.") from error
    if is_precious and not force:
        raise TimespotError(
            f"{path} already exists, and timespot did not export it or it has been changed since. "
            "Choose another name, or replace it with --force."
        )


@contextmanager
def exporting_to(path: Path) -> Iterator[Path]:
    """As `replacing`, and remember the file as an export."""
    with replacing(path) as draft:
        yield draft
        with suppress(OSError):  # without a cache, the next export asks for `force`
            record = _record(path, draft.stat())  # renaming keeps the size and the time
            record.parent.mkdir(parents=True, exist_ok=True)
            record.touch()
            for old in sorted(record.parent.iterdir(), key=os.path.getmtime)[:-MAX_RECORDS]:
                old.unlink()


def _record(path: Path, status: os.stat_result) -> Path:
    stamp = repr((os.path.realpath(path.parent), path.name, status.st_size, status.st_mtime_ns))
    return platformdirs.user_cache_path("timespot") / "exports" / hashlib.sha256(stamp.encode()).hexdigest()[:32]
