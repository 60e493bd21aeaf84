"""Named lists of moments that someone has chosen."""

import math
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from timespot.api.exports import report_unlisted, write_clips
from timespot.api.videos import entry_of
from timespot.core.arguments import public_class
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.progress import Progress, silent
from timespot.core.spans import Moment
from timespot.store.collections import Collection, Kept
from timespot.store.folder import LibraryFolder
from timespot.store.step_lists import StepList

Named = TypeVar("Named", Collection, StepList)


def one_named(every: Sequence[Named], name: str, what: str) -> Named:
    typed = " ".join(name.split())
    found = (
        [each for each in every if each.id == name]
        or [each for each in every if each.name == typed]
        or [each for each in every if each.name.casefold() == typed.casefold()]
    )
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise UsageError(f"{len(found)} {what}s are called {name!r}. Give one's id: {ids}.")
    if not found:
        there = f"There are: {', '.join(each.name for each in every)}." if every else "The viewer makes them."
        raise TimespotError(f"The library has no {what} {name!r}.", there, kind=f"no-such-{what}")
    return found[0]


@public_class
class Collections:
    """A library's collections, as `Library.collections`. They outlive `forget`, and the viewer shows them.

    Each holds up to 1,000 moments. A caller that picks its own ids may safely make any change twice. One that
    says how it has `seen` a name or a moment keeps what others have changed since, as with `StepLists`.

    Example:
        >>> trip = library.collections.save("Trip")
        >>> kept = library.collections.keep(trip, library.search("a red mug")[0])
        >>> library.collections.export("Trip", "trip.csv")
        []
        >>> library.collections.delete(trip)
    """

    def __init__(self, folder: LibraryFolder) -> None:
        self._folder = folder

    def all(self) -> list[Collection]:
        """Every collection, the oldest first."""
        return self._folder.collections.all()

    def named(self, name: str) -> Collection:
        """The one collection with that id or name. Case matters only where it tells two apart."""
        return one_named(self.all(), name, "collection")

    def export(
        self, name: str, out: PathLike, *, pad: float = 0.0, force: bool = False, progress: Progress = silent
    ) -> list[str]:
        """As `Library.export`, for the collection with that name or id, whose name is the title.

        The moments of a video that is no longer in the library are left out, with a warning.
        """
        collection, listed = self.named(name), {place.fingerprint for place in self._folder.catalogue.every_place()}
        report_unlisted(gone := [each.video for each in collection.moments if each.content not in listed], "moment")
        moments = [each for each in collection.moments if each.content in listed]
        return sorted({*gone, *write_clips(self._folder, moments, Path(out), collection.name, pad, force, progress)})

    def save(self, name: str, collection: str | None = None, *, seen: str | None = None) -> str:
        """Make a collection, or rename the one with that id. Returns its id."""
        self._folder.collections.name(collection := collection or uuid.uuid4().hex, name, seen)
        return collection

    def delete(self, collection: str) -> None:
        """Move the collection with that id to the trash, with its moments."""
        self._folder.collections.delete(collection, self._folder.trash.put_collection)

    def keep(
        self, collection: str, moment: Moment | Kept, position: int | None = None, *, seen: Kept | None = None
    ) -> Kept:
        """Add a search's moment to a collection; or add, change or move the kept one with that id.

        Without a `position`, counted from 0, a new one goes last and an old one stays where it is.
        """
        if not 0 <= moment.start < moment.end < math.inf:
            raise UsageError("A moment must end after it starts.")
        if isinstance(moment, Moment):
            video = entry_of(self._folder, moment.video)
            moment = Kept(uuid.uuid4().hex, video.fingerprint, video.path, moment.start, moment.end)
        return self._folder.collections.put(collection, moment, position, seen)

    def discard(self, collection: str, moment: str) -> None:
        """Take the moment with that id out of a collection, and put it in the trash."""
        self._folder.collections.remove(collection, moment, self._folder.trash.put_moment)
