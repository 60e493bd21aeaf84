"""Which files of subtitles go with a video, as Plex, Jellyfin, yt-dlp and VLC name and place them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from timespot.core.words import language_in
from timespot.media.discovery.kinds import SUBTITLE_SUFFIXES, why_not_file

_FOLDERS = "subs", "subtitles"
_LABEL = re.compile(r"(?i)[a-z]{2,3}([-_]\w{2,8})*|default|forced|foreign")
_NOT_SPEECH = re.compile(r"(?i)\b(old|bak|backup|copy|new|tmp|chapters)\b")


class Sidecars:
    """Each folder is listed once, however many videos it has."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[tuple[str, Path]]]] = {}

    def of(self, video: Path) -> list[tuple[str, Path]]:
        """The newest first, each with its labels, such as "en.sdh"."""
        if video.parent not in self._folders:
            self._folders[video.parent] = _by_video(video.parent)
        named = (each for name in (video.stem, video.name) for each in self._folders[video.parent][_plain(name)])
        found = {(labels, path) for labels, path in named if os.path.isfile(path)}
        return sorted(found, key=lambda each: (each[1].stat().st_mtime_ns, each[1]), reverse=True)


def transcribed_by(subtitles: Path) -> Path | None:
    """The video in the same folder whose subtitles a file of this name would be."""
    videos = _videos_among(_listed(subtitles.parent, links=True)) if _is_subtitles(subtitles) else {}
    return next((videos[name] for name, _ in _readings(subtitles, videos) if name in videos), None)


def _videos_among(paths: list[Path]) -> dict[str, Path]:
    """By name and by stem."""
    videos = (path for path in sorted(paths) if not why_not_file(path.name, sounds=True))
    return {_plain(name): video for video in videos for name in (video.stem, video.name)}


def _by_video(folder: Path) -> dict[str, list[tuple[str, Path]]]:
    """Labels and files, by the name or stem of the video. In a folder such as Subs, links are not followed."""
    beside, found = _listed(folder, links=True), defaultdict(list)
    names = _videos_among(beside)
    videos = list(set(names.values()))
    within = [path for each in beside if each.name.lower() in _FOLDERS for path in _listed(each, links=False)]
    for path in filter(_is_subtitles, [*beside, *within]):
        readings = _readings(path, names)
        if path.parent != folder and len(videos) == 1 and names.keys().isdisjoint(dict(readings)):
            readings += [(_plain(videos[0].name), path.stem)] if language_in(path.stem) else []  # Subs/2_English.srt
        for name, labels in readings:
            found[name].append((labels, path))
    for own in (path for path in within if _plain(path.name) in names):
        found[_plain(own.name)] += [(path.stem, path) for path in _listed(own, links=False) if _is_subtitles(path)]
    return found


def _readings(path: Path, videos: Container[str]) -> list[tuple[str, str]]:
    """Each way to read a name as a video's and labels. walk.cam.srt is not walk's if there is a walk.cam.mp4."""
    found, stem = [], _plain(path.stem)
    for name in reversed(list(accumulate(stem.split("."), "{}.{}".format))):
        labels = stem[len(name) + 1 :]
        parts = labels.split(".")
        are_labels = not labels or all(map(_LABEL.fullmatch, parts)) or any(language_in(p.split(" ")[0]) for p in parts)
        found += [(name, labels)] if are_labels and not _NOT_SPEECH.search(labels) else []
        if name in videos:
            break
    return found


def _listed(folder: Path, *, links: bool) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if links or not (entry.is_symlink() or folder.is_symlink())]
    return []


def _is_subtitles(path: Path) -> bool:
    """A .sub with an .idx is a DVD's, and holds pictures."""
    suffix = path.suffix.lower()
    is_text = suffix in SUBTITLE_SUFFIXES and not (suffix == ".sub" and os.path.exists(path.with_suffix(".idx")))
    return is_text and not path.name.startswith("._")


def _plain(name: str) -> str:
    """A name that was copied from a Mac may spell its accents in another way."""
    return unicodedata.normalize("NFC", os.path.normcase(name))
