"""One module for each kind of evidence about a video."""

from collections.abc import Iterable, Iterator

from timespot.channels.base import Channel, Extractor
from timespot.channels.notes import NotesChannel
from timespot.channels.picture import PictureChannel
from timespot.channels.screen import ScreenChannel
from timespot.channels.speech import SpeechChannel
from timespot.common.errors import UsageError
from timespot.store.folder import LibraryFolder

CHANNELS: list[type[Channel]] = [PictureChannel, SpeechChannel, ScreenChannel, NotesChannel]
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
        return tuple(self._by_name) if names is None else _among(names, list(self._by_name))


def extractors(names: str | Iterable[str] | None) -> dict[str, type[Extractor]]:
    """Of the named channels, in order; by default, of those that are indexed unasked."""
    every = {channel.name: channel.extractor for channel in CHANNELS if channel.extractor}
    usual = (channel.name for channel in CHANNELS if channel.extractor and channel.by_default)
    return {name: every[name] for name in (usual if names is None else _among(names, list(every)))}


def _among(names: str | Iterable[str], known: list[str]) -> tuple[str, ...]:
    wanted = (names if isinstance(names, str) else ",".join(names)).lower().replace(",", " ").split()
    if not wanted or not set(wanted) <= set(known):
        raise UsageError(f"Choose among the channels {', '.join(known)}; not {','.join(wanted)!r}.")
    return tuple(name for name in known if name in wanted)
