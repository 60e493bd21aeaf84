"""The code blocks of the manual."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def timespot_commands(script):
    """The arguments of each `timespot` that bash would run."""
    recording = r"""timespot() { printf '%s\t' "$@"; echo; }"""
    done = subprocess.run(["bash", "-eu"], input=f"{recording}\n{script}".encode(), capture_output=True, check=True)
    return [line.split("\t")[:-1] for line in done.stdout.decode().splitlines()]
