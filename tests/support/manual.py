"""The code blocks of the manual."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def blocks(page, language, section=None):
    """Those of a whole page, or those between one heading and the next."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    if section:
        parts = re.split(r"^#+ (.*)\n", text, flags=re.MULTILINE)
        text = parts[parts.index(section) + 1]
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def timespot_commands(script):
    """The arguments of each `timespot` that bash would run."""
    recording = r"""timespot() { printf '%s\t' "$@"; echo; }"""
    done = subprocess.run(["bash", "-eu"], input=f"{recording}\n{script}".encode(), capture_output=True, check=True)
    return [line.split("\t")[:-1] for line in done.stdout.decode().splitlines()]
