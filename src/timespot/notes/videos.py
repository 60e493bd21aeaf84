"""Which of a library's videos a note is about."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from timespot.core.files import PathLike
from timespot.media.discovery.identity import fingerprint
from timespot.media.discovery.names import NoSuchVideo, OtherFile, UnclearName, VideoNames
from timespot.store.catalogue import Entry, best_place

_WHERE = "the library. Index its picture first"
_ADDED = re.compile(r"(?i)\.[a-z][a-z_-]{0,15}$|\.\w\w-\d{3}$|[-_ ]{1,3}(?:markers?|notes|labels|chapters)$")
"""What the name of a file of notes adds to its video's: walk.en.srt, walk_markers.csv; but walk.part2 is another."""


class NoteVideos:
    """A video is its content, so a note on any copy of it is a note on it. `default` is for files that name none."""

    def __init__(self, entries: Sequence[Entry], default: PathLike | None = None) -> None:
        self._by_path = {entry.path: entry for entry in entries}
        self._names = VideoNames(self._by_path, _WHERE)
        self._by_content = defaultdict(list)
        for entry in entries:
            self._by_content[entry.fingerprint].append(entry)
        self._default = None if default is None else self.named(os.fspath(default), None)

    def places(self, video: Entry) -> list[Entry]:
        return self._by_content[video.fingerprint]

    def named(self, name: str, beside: Path | None) -> Entry:
        """By a name that was typed, or that a file in the folder `beside` gives."""
        try:
            if beside is None and os.path.isfile(name) and os.path.realpath(name) not in self._by_path:
                raise OtherFile(f"The video {name!r} is not in {_WHERE}.", [name])
            found = [self._by_path[path] for path in self._names.matches(name, beside=beside)]
        except OtherFile as other:
            if copies := [copy for file in other.files for copy in self._by_content.get(_content(file), ())]:
                return copies[-1]
            raise
        are_copies = len({entry.fingerprint for entry in found}) == 1
        video = best_place(found) if are_copies else self._by_path[self._names.one(name, beside=beside)]
        if video.state() == "changed":
            raise UnclearName(f"{video.path} has changed since it was indexed. Index it again first.")
        return video

    def of(self, video: str | Path, file: Path | None) -> Entry:
        """Of a note in `file`. One that names no video goes by the file's name, less what that adds to a video's."""
        if isinstance(video, str):
            return self.named(video, file and file.parent.resolve())
        if self._default:
            return self._default
        name = video.stem
        while name:
            with suppress(NoSuchVideo):
                return self.named(name, video.parent.resolve())
            name = name[: added.start()] if (added := _ADDED.search(name)) else ""
        remedy = "since the file names no video, give it a column headed 'video', or name one with --video"
        raise UnclearName(f"The video {video.stem!r} is not in {_WHERE}; or, {remedy}.")


def _content(file: PathLike) -> str:
    with suppress(OSError):
        return fingerprint(Path(file))
    return ""
