"""The data that tables are measured on. What is slow to make is kept in WORK."""

import json
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.footage import FootageSet, library_from_rows

ROOT = Path(__file__).resolve().parents[2]
TABLES = {}
"""{name: (the heading of its first column, the function that measures it on a `Bench`)}."""


def table(title):
    def register(function):
        TABLES[function.__name__] = title, function
        return function

    return register


class Lacking(Exception):
    """A table needs something that was not given."""


@dataclass(eq=False)
class Bench:
    sets: Path
    work: Path
    given: dict = field(default_factory=dict)
    """The command's options."""
    _opened: dict = field(default_factory=dict)

    def needed(self, option):
        if not self.given.get(option):
            raise Lacking(f"it needs --{option}")
        return self.given[option]

    def footage(self, name):
        if not (self.sets / name / "labels.jsonl").exists():
            raise Lacking(f"{self.sets} has no set {name}")
        if name not in self._opened:
            self._opened[name] = FootageSet(self.sets / name, self.work)
        return self._opened[name]

    def footages(self, *names):
        return list(map(self.footage, names))

    @cached_property
    def cooking(self):
        """CaptainCook4D's videos as a library. Its encoder is a folder that holds none."""
        data = self.needed("captaincook")
        videos = ((file.stem, np.load(file)) for file in sorted((data / "features").glob("*.npy")))
        return library_from_rows(self.work / "captaincook", str(data.absolute()), videos)


def label_file(name):
    text = (ROOT / "benchmarks" / "labels" / name).read_text("utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)
