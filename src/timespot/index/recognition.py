"""Telling which of a library's videos a file holds, and entering it in the catalogue.

A file that was moved or copied is known by its fingerprint, which reads 4 MiB. It is read whole only where that cannot
settle it: if it begins as a known video does, or has been written to where it lies.
"""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from timespot.core.progress import BadVideo, reading
from timespot.index import inheritance
from timespot.media.decode.probe import Video, inspect_any
from timespot.media.discovery.identity import VideoFile
from timespot.media.discovery.signature import Reading, Signature, opening_of, read_media
from timespot.store.catalogue import Entry, by_content
from timespot.store.folder import LibraryFolder
from timespot.store.identities import Identity

READ_AT_ONCE = 256 << 20
"""Bytes. A file up to this size is read whole in about a second, so nothing about it is taken on trust or put off."""


class Recogniser:
    """For one run. `moves` gathers, for each path, where its video was met before."""

    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._known, self.moves = folder, dict[str, Identity](), dict[str, str]()
        self._by_file, self._by_opening = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        self._places = defaultdict(list, by_content(folder.catalogue.every_place()))
        self._recorded = {entry.path: entry for entry in folder.catalogue.recorded()}
        self._unsigned = defaultdict[int, list[Entry]](list)  # by their seconds
        self._unread = defaultdict[str, list[tuple[Entry, Video]]](list)  # those that have been opened, by opening
        for identity in folder.identities.all().values():
            self._learn(identity)
        for entry in self._recorded.values():
            if not self._identity(entry.fingerprint).signature:
                self._unsigned[int(entry.duration)].append(entry)

    def is_signed(self, content: str) -> bool:
        return content in self._known and self._known[content].signature is not None

    def barred_files(self) -> set[tuple[str, int]]:
        """The paths and modification times of forgotten files, which need not be opened to be passed over."""
        return {(path, time) for each in self._known.values() for path in each.barred for _, time in each.files}

    def identify(self, file: VideoFile) -> tuple[VideoFile, Reading | None]:
        """The file with its video's content for a fingerprint; and its media, if they had to be read."""
        own, path = file.file_fingerprint, str(file.video.path)
        held = [self._identity(content) for content in sorted(self._by_file[own] or self._places.keys() & {own})]
        is_large, before = file.stamp.size > READ_AT_ONCE, self._recorded.get(path)
        for known in sorted(held, key=lambda each: (own, file.stamp.modified) not in each.files):
            is_rewritten = before is not None and before.stamp.size == file.stamp.size
            is_same_file = (own, file.stamp.modified) in known.files or (is_large and not is_rewritten and not held[1:])
            is_wanted_as_it_is = self._places.get(known.content) or known.is_barred_at(path)  # else it may inherit
            if not known.signature or (is_same_file and is_wanted_as_it_is):
                return replace(file, fingerprint=known.content), None
        self._sign_lookalikes(file, opening := opening_of(file.video))
        if is_large and not self._by_opening[opening] and not held:
            return file, None
        media = self.read(file.video, opening)
        twins = [each.content for each, theirs in self._relatives(opening) if theirs.matches(media.signature)]
        if twins:
            return replace(file, fingerprint=max(twins, key=lambda content: bool(self._places.get(content)))), media
        return replace(file, fingerprint=other_content(own, media.signature) if held else own), media

    def read(self, video: Video, opening: str) -> Reading:
        traces = (trace for _, signature in self._relatives(opening) for trace in signature.traces)
        return read_media(video, {count for trace in traces for count in (trace.packets, trace.packets - 1)})

    def admit(self, file: VideoFile, media: Reading | None, *, is_named: bool) -> bool:
        """Record what it is, and let it inherit. False if it is forgotten. The caller holds the lock for writing."""
        content, path, folder = file.fingerprint, str(file.video.path), self._folder
        stored = identity = folder.identities.of(content)  # anew, since `forget` may have passed
        last_path = stored.path or next((place.path for place in self._places.get(content, ())), "")
        is_named &= stored.barred == self._identity(content).barred  # else it has been forgotten since it was named
        is_new = not folder.catalogue.places_of(content)
        if is_new and (is_named or not identity.is_barred_at(path)):
            identity = replace(identity, heir=None)
            for forebear in self.inherit(file, media):
                barred, last_path = sorted({*identity.barred, *forebear.barred}), last_path or forebear.path
                identity = replace(identity, barred=barred, banned=identity.banned or forebear.banned)
        if is_wanted := is_named or not identity.is_barred_at(path):
            barred = [each for each in identity.barred if each != path]
            identity = replace(identity, erased=False, barred=barred, banned=False)
        elif is_new:
            identity = replace(identity, erased=True)
            for tracks in folder.every_tracks():  # some other relative may have given it any
                tracks.remove(content)
        files = list(dict.fromkeys([*identity.files, (file.file_fingerprint, file.stamp.modified)]))
        signature = identity.signature or (media and media.signature)
        identity = replace(identity, path=path, files=files, signature=signature)
        folder.identities.save([identity] * (identity != stored))
        self._learn(identity)
        if last_path not in ("", path):
            self.moves[path] = last_path
        if is_wanted:
            self._places[content].append(entry := Entry.of(file))
            self._unsigned[int(entry.duration)] += [entry] * (not identity.signature)
        return is_wanted

    def inherit(self, file: VideoFile, media: Reading | None, among: Container[str] | None = None) -> list[Identity]:
        """From the videos that it goes on from, or only those `among` some. Gives those whose notes are now its own."""
        relatives = [each for each, _ in self._relatives(media.signature.opening)] if media else []
        if (before := self._recorded.get(str(file.video.path))) and not self.is_signed(before.fingerprint):
            relatives.append(self._identity(before.fingerprint))
        wanted = (each.content for each in relatives if among is None or each.content in among)
        others = (self._folder.identities.of(content) for content in wanted if content != file.fingerprint)
        return [old for old in others if inheritance.inherit(self._folder, old, file, media)]

    def sign(self, entry: Entry, video: Video) -> None:
        """Take a signature that was put off, unless the file has changed in more than growing."""
        signature = None if self.is_signed(entry.fingerprint) else read_media(video).signature
        with self._folder.writing():
            identity = self._folder.identities.of(entry.fingerprint)
            if signature and not identity.signature and (entry.is_untouched() or entry.has_grown()):
                files = list(dict.fromkeys([*identity.files, (entry.fingerprint, entry.modified)]))
                self._folder.identities.save([identity := replace(identity, signature=signature, files=files)])
                self._learn(identity)

    def _sign_lookalikes(self, file: VideoFile, opening: str) -> None:
        """Of the videos whose signatures were put off, those that last as long and begin alike."""
        seconds = int(file.video.duration)
        for entry in (each for near in range(seconds - 1, seconds + 2) for each in self._unsigned.pop(near, ())):
            with suppress(BadVideo), reading(Path(entry.path)):
                if entry.is_untouched():
                    self._unread[opening_of(video := inspect_any(Path(entry.path)))].append((entry, video))
        for entry, video in self._unread.pop(opening, ()):
            with suppress(BadVideo):
                self.sign(entry, video)

    def _relatives(self, opening: str) -> Iterable[tuple[Identity, Signature]]:
        found = (self._known[content] for content in sorted(self._by_opening[opening]))
        return [(each, each.signature) for each in found if each.signature]

    def _identity(self, content: str) -> Identity:
        return self._known.get(content) or Identity(content)

    def _learn(self, identity: Identity) -> None:
        self._known[identity.content] = identity
        for fingerprint in {identity.content, *(fingerprint for fingerprint, _ in identity.files)}:
            self._by_file[fingerprint].add(identity.content)
        if identity.signature:
            self._by_opening[identity.signature.opening].add(identity.content)


def other_content(taken: str, signature: Signature) -> str:
    """An id for a video whose file has the fingerprint of another's, as after a change between the sampled bytes."""
    return hashlib.sha256(f"{taken} {signature.digest}".encode()).hexdigest()[:24]
