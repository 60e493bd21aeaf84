"""One extractor for each track."""

from collections.abc import Iterable

from timespot.core.channels import PICTURE, SCREEN, SPEECH, channels_among
from timespot.index.extractors.base import Extractor
from timespot.index.extractors.picture import PictureExtractor
from timespot.index.extractors.screen.extractor import ScreenExtractor
from timespot.index.extractors.speech import SpeechExtractor

EXTRACTORS: dict[str, type[Extractor]] = {PICTURE: PictureExtractor, SPEECH: SpeechExtractor, SCREEN: ScreenExtractor}
"""In the order of indexing: every video gets one channel's track before any gets the next."""


def extractors_named(names: str | Iterable[str] | None) -> dict[str, type[Extractor]]:
    """Of the named channels, in order; by default, of the picture and speech."""
    return {
        name: EXTRACTORS[name] for name in channels_among((PICTURE, SPEECH) if names is None else names, [*EXTRACTORS])
    }
