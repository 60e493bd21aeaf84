"""What every route works with."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from pydantic import Field

from timespot.common.sentences import MAX_SENTENCE
from timespot.library import Library
from timespot.media.probe import Video, inspect_any
from timespot.store.catalogue import Catalogue, Entry, best_place
from timespot.web.models import Models
from timespot.web.previews import Previews

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Sentence = Annotated[str, Field(max_length=MAX_SENTENCE)]


@dataclass(frozen=True)
class Viewer:
    library: Library
    catalogue: Catalogue
    """For the ids by which routes name videos, so that no request names a path."""
    models: Models
    previews: Previews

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
            raise HTTPException(404, f"{entry.path} is missing. Connect its drive, or index its new place.")
        if state == "changed":
            raise HTTPException(409, f"{entry.path} has changed since it was indexed. Index it again.")
        return _inspected(entry.path, entry.fingerprint)


@lru_cache(maxsize=256)
def _inspected(path: str, content: str) -> Video:
    return inspect_any(Path(path))


def _viewer(request: Request) -> Viewer:
    return request.app.state.viewer


Current = Annotated[Viewer, Depends(_viewer)]
