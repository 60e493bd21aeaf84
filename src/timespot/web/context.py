"""What every route works with."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated
from weakref import WeakSet

from fastapi import Body, Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from timespot import Library, Model, Monitor, TimespotError
from timespot.api.front_ends import ZERO_SHOT
from timespot.core.errors import UsageError
from timespot.core.sentences import MAX_SENTENCE
from timespot.web.guard import MAX_BODY, host_name, is_loopback, is_proxied
from timespot.web.roots import Roots
from timespot.web.tasks import Background

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Sentence = Annotated[str, Field(max_length=MAX_SENTENCE)]
Key = Annotated[str, Field(pattern=r"^[0-9A-Za-z-]{1,128}$")]
Name = Annotated[str, Field(max_length=200)]
TypedPath = Annotated[str, Field(max_length=4096)]
IN_BODY = Body(embed=True)
"""Marks a route's argument as a key of the JSON body."""
Pasted = Annotated[str, Field(max_length=MAX_BODY), IN_BODY]

_MOST_JOBS = 64


class RequestBody(BaseModel):
    """At any depth, it holds nothing that could not be sent back as JSON."""

    model_config = ConfigDict(allow_inf_nan=False, str_max_length=MAX_BODY)


@dataclass
class Viewer:
    """Requests name videos by id and models by name, so that none can name a file. Footage may be added from inside
    the user's home and `folders`."""

    library: Library
    model: str = ZERO_SHOT
    folders: Sequence[Path] = ()
    encoder: str | None = None
    on_loopback: bool = True

    def __post_init__(self) -> None:
        self.roots, self.teaching, self.reel = Roots(self.folders), Background(), Background()
        self.identity = hashlib.sha256(bytes(self.library.path)).hexdigest()[:16]
        self.default_model = Path(self.model).resolve().name if Path(self.model).is_dir() else self.model
        self._load = lru_cache(4)(self.library.load_model)
        self._monitors = WeakSet[Monitor]()
        self._job = lru_cache(_MOST_JOBS)(lambda _: Monitor())
        self.loaded(None)  # refuse a bad one now, and not at the first search

    def start(self) -> None:
        self.library.indexing.start(self.folders, encoder=self.encoder, roots=self.roots.paths)

    def stop(self) -> None:
        self.library.indexing.stop()
        self.reel.drop()
        self.teaching.drop()

    def job(self, key: str | None) -> Monitor:
        """It is made when it is first named, since its stop may come before it."""
        self._monitors.add(monitor := self._job(key) if key else Monitor())
        return monitor

    def stop_judging(self) -> None:
        for monitor in list(self._monitors):
            monitor.stop()

    def models(self) -> dict[str, str | Path]:
        return {ZERO_SHOT: ZERO_SHOT, **self.library.models(), self.default_model: self.model}

    def loaded(self, name: str | None) -> Model:
        path = self.models().get(name or self.default_model)
        if path is None:
            raise UsageError(f"This viewer has no model called {name!r}.")
        return self._load(path)

    def is_local(self, request: Request) -> bool:
        """Whether it comes from this machine, and not through a proxy on it."""
        return self.on_loopback and is_loopback(host_name(request)) and not is_proxied(request)


def _viewer(request: Request) -> Viewer:
    """Ids repeat between libraries, so the page says which it means."""
    viewer: Viewer = request.app.state.viewer
    if request.headers.get("x-timespot-library", viewer.identity) != viewer.identity:
        raise TimespotError("Another library is now served at this address. Reload the page.", kind="other-library")
    return viewer


async def _body(request: Request) -> bytes:
    return await request.body()


def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="timespot-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


Current = Annotated[Viewer, Depends(_viewer)]


def _only_local(viewer: Current, request: Request) -> None:
    if not viewer.is_local(request):
        cause = "Footage, backups and the judge can be managed only on the computer that runs the viewer."
        raise TimespotError(cause, kind="not-local")


Owner = Depends(_only_local)
Upload = Annotated[bytes, Depends(_body)]
Scratch = Annotated[Path, Depends(_scratch)]
"""A folder that lasts until the response has been sent."""
