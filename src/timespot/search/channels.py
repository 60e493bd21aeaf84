"""One module for each kind of evidence about a video."""

from collections.abc import Iterable, Iterator

from timespot.core.channels import channels_among
from timespot.search.notes_channel import NotesChannel
from timespot.search.picture.channel import PictureChannel
from timespot.search.question import Channel
from timespot.search.words.screen import ScreenChannel, SpeechChannel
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
        return tuple(self._by_name) if names is None else channels_among(names, list(self._by_name))
