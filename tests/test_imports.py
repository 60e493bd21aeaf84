"""What the main job loads."""

import inspect
import subprocess
import sys

import timespot

MAIN_JOB = """
import sys
import timespot.cli

timespot.cli.app(["--help"], standalone_mode=False)
assert not {"av", "fastapi", "onnxruntime", "PIL", "timespot.search", "timespot.store"} & sys.modules.keys()

from fastapi.testclient import TestClient
from timespot.web.server import create_app

footage, library, encoder = sys.argv[1:]
timespot.cli.app(["probe", f"{footage}/day one.mp4"], standalone_mode=False)
for arguments in (["index", footage, "--encoder", encoder], ["search", "red"], ["list"]):
    timespot.cli.app([*arguments, "--library", library], standalone_mode=False)
with TestClient(app := create_app(timespot.Library(library)), "http://localhost") as client:
    client.get("/", params={"token": app.state.token})
    assert client.post("/api/search", json={"q": "red"}).json()["moments"][0]["start"] == 6
print([name for name in sys.modules if name in ("timespot.research", "torch", "transformers")])
"""


def test_help_loads_little_and_the_main_job_nothing_of_research(footage, encoder, tmp_path):
    run = subprocess.run([sys.executable, "-c", MAIN_JOB, footage, tmp_path, encoder], capture_output=True, text=True)
    assert run.stdout.splitlines()[-1:] == ["[]"], run.stdout + run.stderr


def test_names_that_are_loaded_on_first_use_look_like_any_other():
    assert set(timespot.__all__) <= set(dir(timespot)) and not hasattr(timespot, "trian")
    assert all(inspect.getdoc(getattr(timespot, name)) for name in timespot.__all__)
    assert list(inspect.signature(timespot.train).parameters)[:2] == ["recipe", "annotations"]
