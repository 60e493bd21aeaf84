"""Installed from a git URL, with this environment's dependencies. .ci/light.py installs the wheel in a clean one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_installed_copy_finds_a_moment(tmp_path, footage, encoder):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "src", clone / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    for step in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All"]):
        run("git", *step, cwd=clone)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, f"git+{clone.as_uri()}")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "TIMESPOT_LIBRARY": str(tmp_path / "l")}}
    assert str(site) in run(sys.executable, "-c", "import timespot; print(timespot.__file__)", **outside)
    command = shutil.which("timespot", path=site / "bin")  # on Windows, timespot.exe
    found = run(command, "find", footage / "day one.mp4", "red", "--encoder", encoder, "--json", **outside)
    assert json.loads(found)["moments"][0]["start"] == 6
    assert (site / "timespot" / "py.typed").exists()
    assert all(next(site.rglob(name), None) for name in ("main.js", "cone.toml", "calibration.toml"))
    advice = "from timespot.core.errors import install_command; print(install_command('train'))"
    assert f"timespot[train] @ git+{clone.as_uri()}" in run(sys.executable, "-c", advice, **outside)
