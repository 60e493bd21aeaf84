"""What every route works with."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from pydantic import Field

from timespot.api.job import Job
from timespot.api.library import Library
from timespot.core.sentences import MAX_SENTENCE
from timespot.media.decode.probe import Video, inspect_any
from timespot.store.catalogue import Catalogue, Entry, best_place
from timespot.store.folder import LibraryFolder
from timespot.web.guard import host_name, is_loopback
from timespot.web.models import Models
from timespot.web.pictures import Pictures
from timespot.web.previews import Previews
from timespot.web.reels import Reels
from timespot.web.roots import Roots

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Sentence = Annotated[str, Field(max_length=MAX_SENTENCE)]
Key = Annotated[str, Field(pattern=r"^[0-9A-Za-z-]{1,128}$")]


@dataclass(frozen=True)
class Viewer:
    library: Library
    folder: LibraryFolder
    models: Models
    roots: Roots
    job: Job
    on_loopback: bool
    previews: Previews = field(default_factory=Previews)
    pictures: Pictures = field(default_factory=Pictures)
    reels: Reels = field(default_factory=Reels)

    @property
    def catalogue(self) -> Catalogue:
        """For the ids by which routes name videos, so that no request names a file."""
        return self.folder.catalogue

    @property
    def identity(self) -> str:
        return hashlib.sha256(bytes(self.folder.path)).hexdigest()[:16]

    def is_local(self, request: Request) -> bool:
        """Whether it comes from this machine, and not through a proxy on it."""
        is_forwarded = "forwarded" in request.headers or "x-forwarded-for" in request.headers
        return self.on_loopback and is_loopback(host_name(request)) and not is_forwarded

    def entry(self, video: int) -> Entry:
        entry = self.catalogue.by_id(video)
        if entry is None:
            raise HTTPException(404, "That video is no longer in the library.")
        return entry

    def path(self, video: int) -> str:
        """One by which the library knows that very video, and no other that has since taken its place."""
        entry = self.entry(video)
        places = [place for place in self.catalogue.entries() if place.fingerprint == entry.fingerprint]
        if not places:
            raise HTTPException(409, f"{entry.path} now holds another video. Put this one back first.")
        return best_place(sorted(places, key=lambda place: place.path != entry.path)).path

    def ids(self) -> dict[str, int]:
        return {entry.path: entry.id for entry in self.catalogue.entries()}

    def file(self, entry: Entry) -> Video:
        """The video, provided that its path still holds what was indexed."""
        state = entry.state()
        if state == "missing":
            raise HTTPException(404, f"{entry.path} is missing. Connect its drive, or add the folder where it is now.")
        if state == "changed":
            raise HTTPException(409, f"{entry.path} has changed since it was indexed. Index it again.")
        return _inspected(entry.path, entry.fingerprint)


@lru_cache(maxsize=256)
def _inspected(path: str, content: str) -> Video:
    return inspect_any(Path(path))


def _viewer(request: Request) -> Viewer:
    """Ids repeat between libraries, so the page says which it means."""
    viewer: Viewer = request.app.state.viewer
    if request.headers.get("x-timespot-library", viewer.identity) != viewer.identity:
        raise HTTPException(409, "Another library is now served at this address. Reload the page.")
    return viewer


async def _body(request: Request) -> bytes:
    return await request.body()


Current = Annotated[Viewer, Depends(_viewer)]
Upload = Annotated[bytes, Depends(_body)]
