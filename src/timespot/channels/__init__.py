"""One module for each kind of evidence about a video."""

from collections.abc import Iterable, Iterator

from timespot.channels.base import Channel
from timespot.channels.notes import NotesChannel
from timespot.channels.picture import PictureChannel
from timespot.common.errors import UsageError
from timespot.store.folder import LibraryFolder

CHANNELS: list[type[Channel]] = [PictureChannel, NotesChannel]
"""In the order of indexing: every video gets one channel's track before any gets the next."""


class Channels:
    """One of each, for one library."""

    def __init__(self, folder: LibraryFolder) -> None:
        self._by_name = {channel.name: channel(folder) for channel in CHANNELS}
        self.picture = next(channel for channel in self if isinstance(channel, PictureChannel))
        self.notes = next(channel for channel in self if isinstance(channel, NotesChannel))

    def __iter__(self) -> Iterator[Channel]:
        return iter(self._by_name.values())

    def chosen(self, names: str | Iterable[str] | None) -> tuple[str, ...]:
        """From names, which may have commas between them; by default, all."""
        if names is None:
            return tuple(self._by_name)
        wanted = (names if isinstance(names, str) else ",".join(names)).lower().replace(",", " ").split()
        if not wanted or not set(wanted) <= self._by_name.keys():
            raise UsageError(f"Choose among the channels {', '.join(self._by_name)}; not {','.join(wanted)!r}.")
        return tuple(name for name in self._by_name if name in wanted)
