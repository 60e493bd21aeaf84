"""The command that adds an extra to this very installation.

timespot is on no index, so the command names the source that the installer recorded (PEP 610), never the name alone.
"""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path


def install_command(extra: str) -> str:
    from importlib.metadata import distributions  # slow to import, and needed only here

    installed = next(iter(distributions(name="timespot")), None)
    record = installed and installed.read_text("direct_url.json")
    if not installed or not record:
        return f'pip install ".[{extra}]" (in the timespot checkout)'
    source, extras = json.loads(record), {extra}
    if (receipt := Path(sys.prefix, "uv-receipt.toml")).exists():
        command = ["uv", "tool", "install"]  # which removes any extra that it is not told of again
        extras.update(tomllib.loads(receipt.read_text("utf-8"))["tool"]["requirements"][0].get("extras", []))
    elif (installed.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    url, wanted = source["url"], f"[{','.join(sorted(extras))}]"
    if vcs := source.get("vcs_info"):
        url = "@".join(filter(None, [f"{vcs['vcs']}+{url}", vcs.get("requested_revision")]))
    is_editable = source.get("dir_info", {}).get("editable")
    command += ["--editable", url + wanted] if is_editable else [f"timespot{wanted} @ {url}"]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
