"""Finding the videos under a set of paths."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from timespot.core.errors import TimespotError
from timespot.media.discovery import kinds

LEADS_OUT = "a link that leads out of the allowed folders"
_GOPRO = re.compile(r"g(?:opr|[phx](\d\d))(\d{4})")


@dataclass
class Found:
    """What some paths hold. Links are followed, and footage is known by where it really is."""

    sounds: bool
    """Whether recordings of sound count as footage."""
    may_follow: Callable[[str], bool] = lambda real: True
    """Whether a link to that real path is followed."""
    footage: set[Path] = field(default_factory=set)
    skipped: dict[str, str] = field(default_factory=dict)
    """Every other file, and each folder that was not looked through, with the reason."""
    links: dict[str, str] = field(default_factory=dict)
    """The links to folders and footage, and where they lead."""
    folders: set[Path] = field(default_factory=set)
    """Those that were looked through."""

    def add(self, paths: Iterable[Path]) -> "Found":
        """A file that is named is taken whatever its suffix, and a folder whatever its name."""
        for given in paths:
            path = Path(os.path.realpath(given))
            if path != given and not self.may_follow(str(path)):
                self.skipped[str(given)] = LEADS_OUT
                continue
            if os.path.islink(given):  # noqa: PTH114
                self.links[str(Path(os.path.realpath(given.parent), given.name))] = str(path)
            if os.path.isdir(path):
                self._walk(path)
            elif kinds.is_sidecar(path):
                self.skipped[str(path)] = kinds.SIDECAR
            else:
                self.footage.add(path)
        taken = set(map(str, self.footage | self.folders))  # skipped in its folder, but named as well
        self.skipped = {path: why for path, why in sorted(self.skipped.items()) if path not in taken}
        return self

    def in_order(self) -> list[Path]:
        return sorted(self.footage, key=recording_order)

    def _walk(self, root: Path) -> None:
        waiting = [root]
        while waiting:
            if (folder := waiting.pop()) not in self.folders:
                try:
                    with os.scandir(folder) as listing:
                        waiting += self._sort(list(listing))
                    self.folders.add(folder)
                except OSError as error:
                    self.skipped[str(folder)] = f"cannot be read: {error.strerror}"

    def _sort(self, entries: Sequence[os.DirEntry[str]]) -> list[Path]:
        """Take one folder's files, and give its subfolders."""
        own = (entry.name for entry in entries if not entry.is_symlink())  # subtitles count beside the real file
        stems = {_folded(Path(name).stem) for name in own if not kinds.why_not_file(name, sounds=True)}
        barred = [e.name for e in entries if e.is_symlink() and not self.may_follow(os.path.realpath(e))]
        folders = []
        for entry in (entry for entry in entries if not _are_subtitles_of(entry.name, stems) and not _are_filed(entry)):
            if link := next((name for name in barred if name == entry.name or _is_read_with(name, entry.name)), None):
                self.skipped[entry.path] = LEADS_OUT if link == entry.name else f"{link} beside it is {LEADS_OUT}"
                continue
            is_folder = os.path.isdir(entry)
            reason = kinds.why_not_folder(Path(entry)) if is_folder else kinds.why_not_file(entry.name, self.sounds)
            real = os.path.realpath(entry) if is_folder or entry.is_symlink() else entry.path
            if real != entry.path and not os.path.exists(entry):
                self.skipped[entry.path] = "a link to something that is not there now"
            elif reason:
                self.skipped[entry.path] = reason
                continue
            elif is_folder:
                folders.append(Path(real))
            else:
                self.footage.add(Path(real))
            if real != entry.path:
                self.links[entry.path] = real
        return folders


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _are_filed(entry: os.DirEntry[str]) -> bool:
    """Whether these are subtitles in a folder of their own, or one level below it."""
    *_, above, folder, name = "", "", *Path(entry.path.lower()).parts
    return Path(name).suffix in kinds.SUBTITLE_SUFFIXES and bool({above, folder} & {"subs", "subtitles"})


def _are_subtitles_of(name: str, stems: set[str]) -> bool:
    parts = _folded(name).split(".")
    return f".{parts[-1]}" in kinds.SUBTITLE_SUFFIXES and any(
        ".".join(parts[:n]) in stems for n in range(1, len(parts))
    )


def _is_read_with(name: str, video: str) -> bool:
    """Whether a file may be the subtitles or the proxy of its neighbour."""
    is_companion = name in kinds.proxy_names(Path(video)) or _are_subtitles_of(name, {_folded(Path(video).stem)})
    return is_companion and not kinds.why_not_file(video, sounds=True)


def look_through(paths: Sequence[Path], *, sounds: bool) -> Found:
    """It is an error if they hold no footage."""
    found = Found(sounds).add(paths)
    if not found.footage:
        counts = "; ".join(f"{count} × {why}" for why, count in Counter(found.skipped.values()).most_common())
        skipped = f" Skipped: {counts}." if counts else ""
        raise TimespotError(f"There are no videos in {', '.join(map(str, paths))}.{skipped}")
    return found


def recording_order(path: Path) -> tuple[str, str, str]:
    """A sort key with numbers in order. GoPro writes the chapter before the recording's number, so swap them."""
    stem = path.stem.lower()
    if chapter := _GOPRO.fullmatch(stem):
        stem = f"gopro {chapter[2]} {chapter[1] or 0}"
    return str(path.parent), re.sub(r"\d+", lambda digits: digits[0].zfill(12), stem), path.name
