"""Users' text and paths, made fit for formats that are built of lines or of XML."""

import os
import unicodedata
from pathlib import PurePath
from urllib.parse import quote


def one_line(text: str) -> str:
    """Without line breaks, or the characters that XML and UTF-8 cannot hold."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in text)
    return " ".join("".join(kept).split())


def file_name(path: PurePath) -> str:
    """As `one_line`, but spaces stay as they are, since editors relink by name."""
    return "".join(one_line(character) or (character if character.isprintable() else " ") for character in path.name)


def file_url(path: PurePath, host: str = "") -> str:
    """Of an absolute path. A Windows share names its own host."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:" if path.drive else "/")
    return f"file:{quoted}" if path.drive.startswith("\\\\") else f"file://{host}/{quoted.lstrip('/')}"
