"""The command for an extra suits the way in which timespot was installed."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from timespot.core.errors import TimespotError, require

PIP, UV = [sys.executable, "-m", "pip", "install"], ["uv", "pip", "install", "--python", sys.executable]
HERE = Path(__file__).parent.as_uri()
FOLDER = {"url": HERE, "dir_info": {}}
EDITABLE = FOLDER | {"dir_info": {"editable": True}}
GIT = {"url": "https://example.org/t.git", "vcs_info": {"vcs": "git", "commit_id": "0a", "requested_revision": "v1"}}
RECEIPT = '[tool]\nrequirements = [{ name = "timespot", extras = ["mcp"], git = "https://example.org/t.git" }]'


@pytest.fixture
def remedy(tmp_path, monkeypatch):
    def after_installing(source, installer):
        (record := tmp_path / "timespot-1.dist-info").mkdir()
        (record / "INSTALLER").write_text(f"{installer.split()[0]}\n")
        if source:
            (record / "direct_url.json").write_text(json.dumps(source))
        if installer == "uv tool":
            (tmp_path / "uv-receipt.toml").write_text(RECEIPT)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(sys, "prefix", str(tmp_path))
        with pytest.raises(TimespotError, match="This needs the package absent") as raised:
            require("absent", "train")
        return raised.value.remedy.partition("run: ")[2]

    return after_installing


@pytest.mark.skipif(sys.platform == "win32", reason="its shells quote otherwise")
@pytest.mark.parametrize(
    ("source", "installer", "expected"),
    [
        (FOLDER, "pip", [*PIP, f"timespot[train] @ {HERE}"]),
        (EDITABLE, "pip", [*PIP, "--editable", f"{HERE}[train]"]),
        (GIT, "pip", [*PIP, "timespot[train] @ git+https://example.org/t.git@v1"]),
        (GIT, "uv", [*UV, "timespot[train] @ git+https://example.org/t.git@v1"]),
        (GIT, "uv tool", ["uv", "tool", "install", "timespot[mcp,train] @ git+https://example.org/t.git@v1"]),
    ],
)
def test_it_names_the_source(remedy, source, installer, expected):
    assert shlex.split(remedy(source, installer)) == expected


@pytest.mark.parametrize("source", [None, {"url": "file:///deleted/timespot-1-py3-none-any.whl", "archive_info": {}}])
def test_without_a_source_it_does_not_send_the_name_to_an_index(remedy, source):
    assert remedy(source, "pip").replace("'", "").endswith("-m pip install .[train] (in a clone of timespot)")
