"""Telling which of a library's videos a file holds.

Every file is read whole, once, for its signature. It is read again only if it has been written to: one that has moved
is known by its fingerprint and its modification time.
"""

import hashlib
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from timespot.media.decode.probe import Video
from timespot.media.discovery.identity import VideoFile, times_of
from timespot.media.discovery.signature import Reading, Signature, opening_of, read_media
from timespot.store.folder import LibraryFolder
from timespot.store.identities import Identity


class Recogniser:
    """What a library knew when this was made, and what it has been told to `learn` since."""

    def __init__(self, folder: LibraryFolder) -> None:
        self._catalogue, self.known = folder.catalogue, dict[str, Identity]()
        self._by_fingerprint, self._by_opening = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for identity in folder.known_videos().values():
            self.learn(identity)

    def learn(self, identity: Identity) -> None:
        self.known[identity.content] = identity
        for fingerprint in identity.content, *(file.fingerprint for file in identity.files):
            self._by_fingerprint[fingerprint].add(identity.content)
        if identity.signature:
            self._by_opening[identity.signature.opening].add(identity.content)

    def has_met(self, content: str, path: Path) -> bool:
        """Whether the file is as it was when it was last found to hold that video. It is not opened."""
        times = times_of(path)
        return any((file.modified, file.changed) == times for file in self.known[content].files)

    def identify(self, file: VideoFile) -> tuple[VideoFile, Reading | None]:
        """The file with its video's content for a fingerprint; and its media, if they had to be read."""
        met = [each for each in self.with_fingerprint(file.mark.fingerprint) if _has_held(file, each)]
        if len(met) == 1 and (met[0].banned or self._catalogue.places_of(met[0].content)):  # else it may inherit
            return replace(file, fingerprint=met[0].content), None
        media = self.read(file.video)
        content = self.content_of(file.mark.fingerprint, media.signature, str(file.video.path))
        return replace(file, fingerprint=content), media

    def read(self, video: Video) -> Reading:
        """With a mark wherever a stream of one of its relatives ends."""
        traces = (trace for _, signature in self.relatives(opening_of(video)) for trace in signature.traces)
        return read_media(video, {count for trace in traces for count in (trace.packets, trace.packets - 1)})

    def content_of(self, fingerprint: str, signature: Signature | None, path: str = "") -> str:
        """The id that this library has, or will have, for a video. Without both signatures, the fingerprint decides."""
        namesakes = self.with_fingerprint(fingerprint)
        same = [each for each in namesakes if not (signature and each.signature)]
        if signature:
            same += [each for each, theirs in self.relatives(signature.opening) if theirs.matches(signature)]

        def closeness(each: Identity) -> tuple[bool, ...]:
            """Earlier releases took a file and its remux for two videos, and each may have notes."""
            paths = [place.path for place in self._catalogue.places_of(each.content)]
            return path in paths, each.content == fingerprint, each in namesakes, bool(paths)

        if same:
            return max(same, key=closeness).content
        if namesakes and signature:  # it differs from them between the bytes that a fingerprint samples
            return hashlib.sha256(f"{fingerprint} {signature.digest}".encode()).hexdigest()[:24]
        return fingerprint

    def relatives(self, opening: str) -> list[tuple[Identity, Signature]]:
        """The videos that begin with the same packet."""
        found = (self.known[content] for content in sorted(self._by_opening[opening]))
        return [(each, each.signature) for each in found if each.signature]

    def with_fingerprint(self, fingerprint: str) -> list[Identity]:
        return [self.known[content] for content in sorted(self._by_fingerprint[fingerprint])]


def _has_held(file: VideoFile, video: Identity) -> bool:
    """A move alters a file's change time, so that is not compared if the video has left its last path."""
    if os.path.exists(video.path):
        return file.mark in video.files
    return any((old.fingerprint, old.modified) == (file.mark.fingerprint, file.mark.modified) for old in video.files)
