"""Errors that a user can act on, among them a missing extra."""

import importlib
import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit


class TimespotError(Exception):
    """Bad input, or a file or library that cannot be used. `str` gives the cause, and then any remedy.

    Attributes:
        cause: What is wrong, in words that name no command or flag.
        remedy: What to do about it at a terminal or in Python. A front end may have its own for this `kind`.
        kind: A name for this sort of error, such as "empty-library"; "other" if it has none.
        fields: The values that it is about, such as a `path`.
    """

    def __init__(self, cause: str, remedy: str = "", *, kind: str = "other", **fields: object) -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause, self.remedy, self.kind, self.fields = cause, remedy, kind, fields


class UsageError(TimespotError):
    """Arguments that cannot be right, whatever the files hold."""


class NoTextTower(TimespotError):
    """A sentence cannot be compared with the picture, since the encoder reads none."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        cause, remedy = f"This needs the package {module}.", f"To install it, run: {install_command(extra)}"
        raise TimespotError(cause, remedy, kind="missing-extra", package=module, extra=extra) from error


def check_version(found: object, supported: int, path: object, remedy: str = "") -> None:
    """Refuse a stored format that this release does not know. `remedy` says what to do if the file is damaged."""
    if not isinstance(found, int) or found < 1:
        raise TimespotError(f"{path} is damaged.", remedy, kind="damaged-file", path=path)
    if found > supported:
        cause = f"{path} has format version {found}, but this timespot reads up to {supported}."
        raise TimespotError(cause, "Upgrade timespot.")


def install_command(extra: str) -> str:
    """The command that adds an extra to this very installation.

    timespot is on no index, so it names the source that the installer recorded (PEP 610), never the name alone.
    """
    from importlib.metadata import distributions  # slow to import

    installed = next(iter(distributions(name="timespot")), None)
    command, extras = [sys.executable, "-m", "pip", "install"], {extra}
    if (receipt := Path(sys.prefix, "uv-receipt.toml")).exists():
        command = ["uv", "tool", "install"]  # which removes any extra that it is not told of again
        extras.update(tomllib.loads(receipt.read_text("utf-8"))["tool"]["requirements"][0].get("extras", []))
    elif installed and (installed.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    record = installed and installed.read_text("direct_url.json")
    wanted, quoted = f"[{','.join(sorted(extras))}]", subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    if not record or _is_gone((source := json.loads(record))["url"]):
        return f"{quoted([*command, f'.{wanted}'])} (in a clone of timespot)"
    return quoted([*command, *_requirement(source, wanted)])


def _is_gone(url: str) -> bool:
    from urllib.request import url2pathname  # slow to import

    return url.startswith("file:") and not Path(url2pathname(urlsplit(url).path)).exists()


def _requirement(source: dict[str, Any], extras: str) -> list[str]:
    url = source["url"]
    if vcs := source.get("vcs_info"):
        url = "@".join(filter(None, [f"{vcs['vcs']}+{url}", vcs.get("requested_revision")]))
    is_editable = source.get("dir_info", {}).get("editable")
    return ["--editable", url + extras] if is_editable else [f"timespot{extras} @ {url}"]
