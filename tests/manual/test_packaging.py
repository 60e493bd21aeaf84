"""Installed away from the checkout. Dependencies are borrowed from this environment, to keep it quick."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_finds_a_moment(tmp_path, footage, encoder, route):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "src", clone / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        source = next(tmp_path.glob("*.whl"))
    else:
        for step in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All"]):
            run("git", *step, cwd=clone)
        source = f"git+{clone.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "TIMESPOT_LIBRARY": str(tmp_path / "l")}}
    assert str(site) in run(sys.executable, "-c", "import timespot; print(timespot.__file__)", **outside)
    command = shutil.which("timespot", path=site / "bin")  # on Windows, timespot.exe
    found = run(command, "find", footage / "day one.mp4", "red", "--encoder", encoder, "--json", **outside)
    assert json.loads(found)["moments"][0]["start"] == 6
    assert all(
        (site / "timespot" / part).exists() for part in ("web/static/main.js", "training/recipes/cone.toml", "py.typed")
    )
