"""Finding the videos under a set of paths."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from timespot.common.errors import TimespotError

log = logging.getLogger(__name__)

SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .m2t .m2ts .m4v .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv".split()
)
SOUND_SUFFIXES = frozenset(".aac .aif .aiff .amr .caf .flac .m4a .m4b .mka .mp3 .oga .ogg .opus .wav .wma".split())
_SIDECARS = frozenset({".lrv", ".lrf", ".thm"})
_GOPRO = re.compile(r"g(?:opr|[phx](\d\d))(\d{4})")


def find_videos(paths: Sequence[Path], *, sounds: bool = False) -> list[Path]:
    """Absolute paths in recording order: every video in the folders, and every file named, sidecars excepted.

    With `sounds`, the folders' files of sound are found too.
    """
    found: set[Path] = set()
    for path in (Path(os.path.realpath(path)) for path in paths):
        if path.is_dir():
            found.update(videos_under(path, sounds=sounds))
        elif path.suffix.lower() in _SIDECARS or path.name.startswith("._"):
            log.warning("%s is a sidecar file, not a video; skipped.", path)
        else:
            found.add(path)
    if not found:
        raise TimespotError(f"There are no videos in {', '.join(map(str, paths))}.")
    return sorted(found, key=recording_order)


def videos_under(root: Path, *, sounds: bool) -> Iterator[Path]:
    suffixes, visited = SUFFIXES | SOUND_SUFFIXES if sounds else SUFFIXES, set()
    for folder, folders, names in os.walk(root, onerror=lambda error: log.warning("%s", error), followlinks=True):
        visited.add(os.path.realpath(folder))
        folders[:] = [f for f in folders if f[0] != "." and os.path.realpath(Path(folder, f)) not in visited]
        videos = (name for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes)
        yield from (Path(os.path.realpath(Path(folder, name))) for name in videos)


def recording_order(path: Path) -> tuple[str, str, str]:
    """A sort key with numbers in order. GoPro writes the chapter before the recording's number, so swap them."""
    stem = path.stem.lower()
    if chapter := _GOPRO.fullmatch(stem):
        stem = f"gopro {chapter[2]} {chapter[1] or 0}"
    return str(path.parent), re.sub(r"\d+", lambda digits: digits[0].zfill(12), stem), path.name
