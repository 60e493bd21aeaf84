"""What a library remembers of how it was asked to index."""

import os
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike, read_versioned, write_json

FORMAT_VERSION = 1
_REMEDY = "Delete it, and give timespot index the folders, --channels and --narration again."


def is_under(path: str, places: Collection[str]) -> bool:
    """Whether it is one of the places, or lies in one."""
    while path not in places:
        path, child = os.path.dirname(path), path  # noqa: PTH120  (ten times as fast, for thousands of videos)
        if path == child:
            return False
    return True


@dataclass(frozen=True)
class Settings:
    channels: list[str] | None = None
    """Those that get tracks; None for the default ones."""
    narration: dict[str, bool] = field(default_factory=dict)
    """For some files and folders, whether the speech in them is narration."""
    folders: list[str] = field(default_factory=list)
    """Those that a bare `index` looks through."""
    forgotten: list[str] = field(default_factory=list)
    """Files and folders inside those, which it passes over."""
    links: dict[str, str] = field(default_factory=dict)
    """The links that were followed in folders, and where each led."""

    def reach(self, places: Iterable[PathLike]) -> set[str]:
        """The real paths of some files and folders, and of whatever links in those folders lead to."""
        reached = {os.path.realpath(place) for place in places}
        while further := {to for link, to in self.links.items() if to not in reached and is_under(link, reached)}:
            reached |= further
        return reached

    def is_narrated(self, video: str) -> bool | None:
        """The nearest mark counts. None if there is none."""
        places = map(str, (Path(video), *Path(video).parents)) if self.narration else ()
        return next((self.narration[place] for place in places if place in self.narration), None)

    def marked(self, places: Iterable[PathLike], is_narration: bool) -> "Settings":
        """A mark replaces those inside its folder."""
        new = dict.fromkeys(self.reach(places), is_narration)
        kept = {old: mark for old, mark in self.narration.items() if new.keys().isdisjoint(map(str, Path(old).parents))}
        return replace(self, narration=kept | new)

    @classmethod
    def read(cls, path: Path) -> "Settings":
        if not path.exists():
            return cls()
        stored = read_versioned(path, FORMAT_VERSION, _REMEDY)
        channels, narration = stored.get("channels"), stored.get("narration", {})
        places = stored.get("folders", []), stored.get("forgotten", [])
        are_paths = all(isinstance(each, list) and all(isinstance(path, str) for path in each) for each in places)
        are_tables = isinstance(narration, dict) and isinstance(links := stored.get("links", {}), dict)
        if not isinstance(channels, list | None) or not are_tables or not are_paths:
            raise TimespotError(f"{path} is damaged.", _REMEDY, kind="damaged-library", path=path)
        return cls(channels, narration, *places, links)

    def write(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION} | asdict(self))
