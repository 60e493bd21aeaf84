"""Writes that leave either the old file or the whole new one, and reads that name the file on failure."""

import io
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from timespot.core.errors import TimespotError, UsageError, check_version

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Files = PathLike | Iterable[PathLike]

MAX_TEXT_BYTES = 2 << 30
"""A data set's annotations may be one very large document, which is held in memory whole."""
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"
"""With any other code page to choose from, a short Western file is often taken for that one."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to; it becomes `path` only if the block ends well."""
    if path.is_dir():
        raise TimespotError(f"{path} is a folder; name a file to write.")
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        raise TimespotError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, value: object) -> None:
    write_bytes(path, (json.dumps(value, indent=2) + "\n").encode())


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def remembered(path: Path, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """The array in a cache file. If that is missing or damaged, it is computed, and kept if it can be."""
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    array, buffer = compute(), io.BytesIO()
    np.save(buffer, array)
    with suppress(TimespotError):
        write_bytes(path, buffer.getvalue())
    return array


def check_size(path: Path, limit: int) -> None:
    """Refuse a file of more than `limit` bytes, without reading it."""
    with _naming(path):
        if path.stat().st_size > limit:
            raise TimespotError(f"{path} is over {limit >> 20:,} MiB, which is the limit. Is it the right file?")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A file that a person or another program saved, with "\\n" for each line's end."""
    import chardet

    check_size(path, limit)
    with _naming(path):
        content = path.read_bytes()
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    not_text = TimespotError(f"{path} is damaged, or is not plain text. Save it again as UTF-8 text.")
    try:  # ASCII with a control character in it has no name in chardet
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8").read()
    except UnicodeError as error:
        raise not_text from error
    if "\0" in text:
        raise not_text
    if encoding == "Windows-1252" and not text.isascii():
        log.warning("%s is read as Windows-1252. If its letters come out wrong, save it as UTF-8.", path)
    return text.replace("\ufeff", "")  # files joined end to end each bring a byte-order mark


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TimespotError(f"Cannot read {path}: {error.strerror}.") from error


def read_json(path: Path) -> dict[str, Any]:
    """Read a file that must hold one JSON object, in UTF-8."""
    try:
        with _naming(path):
            value = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise TimespotError(f"{path} is damaged: {error}.") from error
    if not isinstance(value, dict):
        raise TimespotError(f"{path} is damaged: it should hold a JSON object.")
    return value


def read_versioned(path: Path, supported: int, remedy: str) -> dict[str, Any]:
    """Read one of our own JSON files. `remedy` says what to do if it is damaged."""
    try:
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise TimespotError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError:
        value = None
    version = value.get("format_version") if isinstance(value, dict) else None
    if not isinstance(version, int) or version < 1:
        raise TimespotError(f"{path} is damaged. {remedy}")
    check_version(version, supported, path)
    return value


def as_path(path: PathLike) -> Path:
    if "\0" in os.fspath(path):
        raise UsageError(f"{path!r:.80} is not a path: it holds a null character.")
    return Path(path)


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [as_path(paths)] if isinstance(paths, str | os.PathLike) else list(map(as_path, paths))
