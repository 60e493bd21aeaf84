"""What a library remembers of how it was asked to index."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from timespot.common.errors import TimespotError, check_version
from timespot.common.files import PathLike, read_json, write_json

FORMAT_VERSION = 1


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

    def is_narrated(self, video: str) -> bool:
        """The nearest mark counts."""
        places = map(str, (Path(video), *Path(video).parents)) if self.narration else ()
        return next((self.narration[place] for place in places if place in self.narration), False)

    def marked(self, places: Iterable[PathLike], is_narration: bool) -> "Settings":
        """A mark replaces those inside its folder."""
        new = {os.path.realpath(place): is_narration for place in places}
        kept = {old: mark for old, mark in self.narration.items() if new.keys().isdisjoint(map(str, Path(old).parents))}
        return replace(self, narration=kept | new)

    @classmethod
    def read(cls, path: Path) -> "Settings":
        if not path.exists():
            return cls()
        stored = read_json(path)
        check_version(stored.get("format_version"), FORMAT_VERSION, path)
        channels, narration = stored.get("channels"), stored.get("narration", {})
        places = stored.get("folders", []), stored.get("forgotten", [])
        are_paths = all(isinstance(each, list) and all(isinstance(path, str) for path in each) for each in places)
        if not isinstance(channels, list | None) or not isinstance(narration, dict) or not are_paths:
            raise TimespotError(
                f"{path} is damaged. Delete it, and give the folders, --channels and --narration again."
            )
        return cls(channels, narration, *places)

    def write(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION} | asdict(self))
