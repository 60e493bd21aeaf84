"""The command that adds an extra to this very installation.

timespot is on no index, so the command names the source that the installer recorded (PEP 610), never the name alone.
"""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def install_command(extra: str) -> str:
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
