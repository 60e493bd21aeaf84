"""A library's videos: what a name or an id means, and how each is listed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.index.forgetting import erase, forget
from timespot.store.catalogue import Entry, best_place, by_content
from timespot.store.folder import LibraryFolder

VideoName = PathLike | int
"""A path, the end of one, or an id."""
State = Literal["ready", "unfinished", "words", "waiting", "displaced"]


@dataclass(frozen=True)
class IndexedVideo:
    """A video's absolute path, and its length in seconds.

    Attributes:
        recorded: This and the next two are as in `VideoInfo`.
        missing: Whether it is not there now, nor at any other place that the library knows.
        copies: The other paths at which it is.
        state: "ready" if it is fully indexed; "unfinished" after only the quick pass; "words" if only those are
            indexed, as for a recording of sound; "waiting" before any of that; or "displaced" if the library has
            another video at its path, as after a change of card. The first three can be searched.
        changed: Whether it is `missing` because its file has been written over.
        id: Its number in this library. It lasts through a move, and never passes to other footage.
        content: The fingerprint of the first file in which the library met it. It lasts through retagging and remuxing.
        local_time: `recorded` as a clock on the spot showed it, without a zone.
    """

    path: str
    duration: float
    recorded: str | None
    recorded_from: str | None
    timecode: str | None
    missing: bool
    copies: tuple[str, ...]
    state: State
    changed: bool
    id: int
    content: str
    local_time: str | None


class Place(NamedTuple):
    """The video at a path: its `id` and `content`, as in `IndexedVideo`."""

    id: int
    content: str


def entry_of(folder: LibraryFolder, video: VideoName) -> Entry:
    if not isinstance(video, int):
        return folder.videos.named(video)
    if not 0 <= video < 2**63 or not (entry := folder.catalogue.by_id(video)):
        raise TimespotError(f"The library has no video {video}. It may have been removed.", kind="no-such-video")
    return entry


def path_of(folder: LibraryFolder, video: VideoName) -> PathLike:
    """For an id, a path that means that very video, and no other that has since taken its place."""
    if not isinstance(video, int):
        return video
    entry = entry_of(folder, video)
    places = [place for place in folder.catalogue.entries() if place.fingerprint == entry.fingerprint]
    if not places:
        raise TimespotError(f"{entry.path} now holds another video. Put this one back first.", kind="displaced-video")
    return best_place(sorted(places, key=lambda place: place.path != entry.path)).path


def described(folder: LibraryFolder, entries: Sequence[Entry]) -> list[IndexedVideo]:
    """No two of the entries may share a path."""
    places, searchable = by_content(folder.catalogue.entries()), by_content(folder.videos.searchable())
    times, timecodes = folder.recordings.times(entries), folder.recordings.timecodes(entries)

    def state_of(content: str) -> State:
        if content not in searchable:
            return "waiting" if content in places else "displaced"
        found = searchable[content][0]
        return "ready" if found.ready else "unfinished" if found.coarse else "words"

    def video(entry: Entry) -> IndexedVideo:
        time, file = times.get(entry.path), entry.state()
        others = (other for other in places.get(entry.fingerprint, ()) if other.path != entry.path)
        return IndexedVideo(
            entry.path,
            round(entry.duration, 3),
            recorded=time.at(0) if time else None,
            recorded_from=time.source if time else None,
            timecode=timecodes.get(entry.path),
            missing=file in ("missing", "changed"),
            copies=tuple(other.path for other in others if other.is_there()),
            state=state_of(entry.fingerprint),
            changed=file == "changed",
            id=entry.id,
            content=entry.fingerprint,
            local_time=time.wall_clock.isoformat(timespec="seconds") if time else None,
        )

    return list(map(video, entries))


def forget_content(folder: LibraryFolder, content: str, *, missing: bool) -> list[str]:
    """Drop a video at all its places, former ones too; with `missing`, only if it is at none of them."""
    places = by_content(folder.catalogue.every_place())[content]
    if missing and any(map(Entry.is_there, places)):
        return []
    forget(folder, [Path(place.path) for place in folder.catalogue.entries() if place.fingerprint == content])
    with folder.writing():
        erase(folder, folder.catalogue.places_of(content))
    return [place.path for place in places]
