"""Asks whether the dependencies install from wheels alone on each system and Python. Needs `uv` on PATH.

    python .ci/resolve.py                     the systems in docs/install.md; fails if one cannot install
    python .ci/resolve.py --macos 13.0 --why  the same for another macOS, with the reasons

It reads the wheels' metadata and installs nothing. Unlike `pip download --platform`, uv evaluates a requirement's
markers for the target, not for this machine.
"""

import argparse
import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "macOS arm64": "aarch64-apple-darwin",
    "Windows x86-64": "x86_64-pc-windows-msvc",
    "Linux arm64": "aarch64-manylinux_2_28",
    "Linux x86-64": "x86_64-manylinux_2_28",
}
OLDEST_MACOS = "14.0"


def extras() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return list(project["optional-dependencies"])


def conflict(platform: str, python: str, macos: str, options: list[str]) -> str | None:
    """uv's reason why no set of wheels fits, or None if one does."""
    command = ["uv", "pip", "compile", "pyproject.toml", "--quiet", "--only-binary=:all:", *options]
    command += [f"--python-platform={platform}", f"--python-version={python}"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8")
    return " ".join(done.stderr.split()) if done.returncode else None


def conflicts(platform: str, python: str, macos: str, options: list[str]) -> dict[str, str]:
    """The reasons, by the name of the extra that fails, or under "default"."""
    if not conflict(platform, python, macos, [*options, "--all-extras"]):
        return {}
    if reason := conflict(platform, python, macos, options):
        return {"default": reason}
    reasons = {extra: conflict(platform, python, macos, [*options, f"--extra={extra}"]) for extra in extras()}
    return {extra: reason for extra, reason in reasons.items() if reason}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--macos", default=OLDEST_MACOS, help="the version of macOS that the wheels must allow")
    parser.add_argument("--why", action="store_true", help="print uv's reasons")
    arguments, failed = parser.parse_args(), False
    print("| System | Python | Fails with the ranges | Fails with constraints.txt |\n|---|---|---|---|")
    for system, platform in SYSTEMS.items():
        for python in PYTHONS:
            found = [conflicts(platform, python, arguments.macos, pins) for pins in ([], ["-c", "constraints.txt"])]
            print(f"| {system} | {python} | {' | '.join(', '.join(each) or 'none' for each in found)} |", flush=True)
            failed |= any(set(each) - {"editors"} for each in found)  # that extra exists for where there is no wheel
            if arguments.why:
                for name, reason in (pair for each in found for pair in each.items()):
                    print(f"{name}: {reason}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
