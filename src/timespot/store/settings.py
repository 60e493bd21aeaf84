"""What a library remembers of how it was asked to index."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TypeVar

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike, read_versioned, write_json

T = TypeVar("T")

FORMAT_VERSION = 1
_REMEDY = "Delete it, and give timespot index the folders, --channels and --narration again."


def is_under(path: str, places: Collection[str]) -> bool:
    """Whether it is one of the places, or lies in one."""
    while path not in places:
        path, child = os.path.dirname(path), path  # noqa: PTH120  (ten times as fast, for thousands of videos)
        if path == child:
            return False
    return True


def _nearest(marks: dict[str, T], video: str) -> T | None:
    places = map(str, (Path(video), *Path(video).parents)) if marks else ()
    return next((marks[place] for place in places if place in marks), None)


@dataclass(frozen=True)
class Settings:
    channels: list[str] | None = None
    """Those that get tracks; None for the default ones."""
    narration: dict[str, bool] = field(default_factory=dict)
    """For some files and folders, whether the speech in them is narration."""
    folders: list[str] = field(default_factory=list)
    """Those that a bare `index` looks through."""
    forgotten: list[str] = field(default_factory=list)
    """Folders that it passes over; and files, until those are known by their videos."""
    links: dict[str, str] = field(default_factory=dict)
    """The links that were followed in folders, and where each led."""
    hearing: dict[str, dict[str, str]] = field(default_factory=dict)
    """For some files and folders, the speech model, language and words. Those of "" are for all the others."""
    encoder: str | None = None
    """For a library that was restored, and has none yet."""
    stride: float | None = None
    """Likewise."""
    home: str | None = None
    """Where the library itself lay when it was last indexed."""

    def reach(self, places: Iterable[PathLike]) -> set[str]:
        """The real paths of some files and folders, and of whatever links in those folders lead to."""
        reached = {os.path.realpath(place) for place in places}
        while further := {to for link, to in self.links.items() if to not in reached and is_under(link, reached)}:
            reached |= further
        return reached

    def passes_over(self, path: str) -> bool:
        """Whether it lies in what was forgotten. A folder of the library's own that lies nearer counts instead."""
        return bool(_nearest(dict.fromkeys(self.forgotten, True) | dict.fromkeys(self.folders, False), path))

    def unmarked(self, places: Collection[str]) -> "Settings":
        """With nothing under those marked as forgotten."""
        return replace(self, forgotten=[path for path in self.forgotten if not is_under(path, places)])

    def is_narrated(self, video: str) -> bool | None:
        """None if there is no mark."""
        return _nearest(self.narration, video)

    def hearing_at(self, video: str) -> dict[str, str]:
        return own if (own := _nearest(self.hearing, video)) is not None else self.hearing.get("", {})

    def marked(self, places: Iterable[PathLike], is_narration: bool) -> "Settings":
        """A mark replaces those inside its folder."""
        new = dict.fromkeys(self.reach(places), is_narration)
        kept = {old: mark for old, mark in self.narration.items() if new.keys().isdisjoint(map(str, Path(old).parents))}
        return replace(self, narration=kept | new)

    def heard(self, places: Iterable[PathLike], given: dict[str, str]) -> "Settings":
        """With those of the three in force in the places, or if there are none, everywhere. An empty one is unset."""
        reached = self.reach(places)
        inside = [old for old in self.hearing if not reached or is_under(old, reached)]
        new = {place: self.hearing_at(place) | given for place in (*(reached or [""]), *inside)}
        return replace(
            self, hearing=self.hearing | {p: {k: v for k, v in each.items() if v} for p, each in new.items()}
        )

    def following(self, moved: Callable[[str], str | None]) -> "Settings":
        """With each mark also where its file or folder has `moved` to, if it has."""

        def carried(marks: dict[str, T]) -> dict[str, T]:
            return {to: mark for old, mark in marks.items() if (to := moved(old))} | marks

        forgotten = sorted(carried(dict.fromkeys(self.forgotten)))
        return replace(self, narration=carried(self.narration), hearing=carried(self.hearing), forgotten=forgotten)

    @classmethod
    def read(cls, path: Path) -> "Settings":
        if not path.exists():
            return cls()
        stored = read_versioned(path, FORMAT_VERSION, _REMEDY)
        settings = cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
        tables, lists = (settings.narration, settings.links, settings.hearing), (settings.folders, settings.forgotten)
        are_paths = all(isinstance(each, list) and all(isinstance(path, str) for path in each) for each in lists)
        are_tables = all(isinstance(each, dict) for each in tables)
        if not isinstance(settings.channels, list | None) or not are_tables or not are_paths:
            raise TimespotError(f"{path} is damaged.", _REMEDY, kind="damaged-library", path=path)
        return settings

    def write(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION} | asdict(self))
