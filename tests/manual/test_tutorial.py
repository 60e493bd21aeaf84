"""The demo and the tutorial as a newcomer runs them: on the real samples, with the default models."""

import re
import runpy
import shlex
import sys

import pytest

from support.manual import ROOT

NUMBER = r"\d+\.\d+"


def assert_alike(printed, shown):
    """The same words; times within a second, and scores within 0.2. Whisper's wording may differ by processor."""
    printed = re.sub(r"\S*[\\/]demo[\\/]", "demo/", printed)
    words = [re.sub(rf"{NUMBER}|(?<=said: ).*  ", "", text).split() for text in (printed, shown)]
    assert words[0] == words[1]
    for ours, theirs in zip(re.findall(NUMBER, printed), re.findall(NUMBER, shown), strict=True):
        assert float(ours) == pytest.approx(float(theirs), abs=0.2 if len(theirs.split(".")[1]) == 2 else 1.05), printed


def test_the_readme_and_the_tutorial_show_what_happens(tmp_path, monkeypatch, capsys, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["demo.py"])
    for name in ("VIDEO", "QUERY"):
        monkeypatch.delenv(name, raising=False)
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    printed = {part.split()[0]: part.partition("\n")[2] for part in capsys.readouterr().out.split("$ timespot ")[1:]}
    shown = re.search(r"```console\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    parts = shown.split("$ timespot ")[1:]
    assert [part.split()[0] for part in parts] == ["find", "steps", "index", "search"] and "Chicago" in printed[
        "search"
    ]
    for part in parts:
        assert_alike(printed[part.split()[0]].partition("Next:")[0], part.partition("\n")[2])

    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    lessons = re.findall(r"```sh\n(.*?)```\s+```console\n(.*?)```", page, re.DOTALL)
    assert len(lessons) == page.count("```sh")
    for commands, output in lessons:
        for program, *arguments in map(shlex.split, commands.splitlines()):
            if program == "export":
                monkeypatch.setenv(*arguments[0].split("="))
            else:
                outcome = cli(*arguments)
                assert outcome.status == 0, outcome.err
        assert_alike(outcome.out, output)
    absent = cli("search", re.search(r'Search for "(.*?)"', page)[1], "--json").json
    assert absent["verdict"] == "absent"
    assert absent["moments"] and not any(moment["match"] for moment in absent["moments"])
