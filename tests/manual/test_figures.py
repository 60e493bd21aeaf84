"""The manual's tables are those of benchmarks/figures.json."""

import importlib
import json
import re
from pathlib import Path

import numpy as np
import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


def test_every_measured_table_is_shown_once_and_as_it_was_measured(module):
    for suite in (BENCHMARKS / "suites").glob("*.py"):
        module(f"suites.{suite.stem}")
    pages = module("harness.manual").pages()
    for page, text in pages.items():
        assert page.read_text("utf-8") == text, "Tables are written by benchmarks/run.py"
    shown = re.findall(r"<!-- figures: (\w+) -->", "".join(pages.values()))
    tables, measured = module("harness.bench").TABLES, json.loads((BENCHMARKS / "figures.json").read_text("utf-8"))
    assert sorted(shown) == sorted({*measured, *module("harness.summaries").SUMMARIES} - {"weights"})
    assert measured.keys() | {"weights"} == tables.keys()
    assert len({each["processor"] for each in measured.values()}) == 1
    assert not [name for name, each in measured.items() if "+" in each["commit"]]


def test_an_interval_widens_when_a_videos_sentences_agree(module):
    figures, videos = module("harness.figures"), np.repeat(range(12), 20)
    alone, by_video = (figures.percent(videos % 2 == 0, given) for given in (None, videos))
    assert figures.written(alone) == "50 (44–56)" and by_video["high"] - by_video["low"] > 50
    assert figures.written(figures.percent([True] * 20)) == "100 (84–100)"
    assert figures.written(figures.percent([-0.01, 0.0, 0.01, -0.02] * 4)) == "−0.5 (−1.1 to 0.1)"
