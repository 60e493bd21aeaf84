"""The secret that lets the user, and no other account, into the viewer; and handing it to the user's browser.

It is the user's and not a library's, so no library that is shared or backed up holds it, and none can choose it.
"""

import os
import re
import secrets
import sys
import threading
import webbrowser
from html import escape
from pathlib import Path

import platformdirs
from filelock import FileLock

from timespot.core.errors import TimespotError, UsageError

_TOKEN = re.compile(r"[\w-]{12,}", re.ASCII)


def token_file() -> Path:
    return platformdirs.user_data_path("timespot") / "token"


def chosen_token(given: str | None) -> str:
    """The one given, or else the user's own. That is made anew if it is missing, damaged or open to others."""
    if given is not None:
        if not _TOKEN.fullmatch(given):
            raise UsageError("A token needs at least 12 letters, digits, dashes or underscores.")
        return given
    file = token_file()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"):  # two viewers that start together must agree
            is_private = file.exists() and (sys.platform == "win32" or not file.stat().st_mode & 0o077)
            if not (is_private and _TOKEN.fullmatch(token := file.read_text("ascii", "replace").strip())):
                _write_private(file, token := secrets.token_hex(24))
            return token
    except OSError as error:
        cause = f"The viewer's secret cannot be kept in {file}: {error.strerror}."
        raise TimespotError(cause, "Give one of your own in TIMESPOT_TOKEN.") from error


def open_browser(address: str, folder: Path) -> None:
    """Through a private file that leads to the address, since every account can read a browser's command line.

    Without a desktop there is none: `webbrowser` would start one that takes over the terminal.
    """
    if sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        page = folder / "timespot.html"
        _write_private(page, f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(address)}">')
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()  # it may wait for it


def _write_private(path: Path, text: str) -> None:
    """No other account can open it at any moment."""
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
