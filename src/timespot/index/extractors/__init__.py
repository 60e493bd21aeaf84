"""One extractor for each track."""

from collections.abc import Iterable

from timespot.core.encoder import Precision
from timespot.core.errors import UsageError
from timespot.core.spans import PICTURE, SCREEN, SPEECH, channels_among
from timespot.index.extractors.base import Extractor, Hearing
from timespot.index.extractors.picture import PictureExtractor
from timespot.index.extractors.screen.extractor import ScreenExtractor
from timespot.index.extractors.speech import SpeechExtractor

EXTRACTORS: dict[str, type[Extractor]] = {PICTURE: PictureExtractor, SPEECH: SpeechExtractor, SCREEN: ScreenExtractor}
"""In the order of indexing: every video gets one channel's track before any gets the next."""


def extractors_named(names: str | Iterable[str] | None) -> dict[str, type[Extractor]]:
    """Of the named channels, in order; by default, of the picture and speech."""
    chosen = channels_among((PICTURE, SPEECH) if names is None else names, list(EXTRACTORS))
    return {name: EXTRACTORS[name] for name in chosen}


def checked_extractors(
    names: str | Iterable[str] | None, encoder: str, precision: Precision, hearing: Hearing, stride: float | None = None
) -> dict[str, Extractor]:
    """Whatever one lacks is raised now, and not after the pictures."""
    made = {name: kind(encoder, precision, 0.0, hearing, stride) for name, kind in extractors_named(names).items()}
    if hearing.is_given and SPEECH not in made:
        cause = "A language, words or a speech model need the channel speech."
        raise UsageError(cause, "Add it with --channels.", kind="channel-needed", channel=SPEECH)
    for extractor in made.values():
        extractor.check()
    return made
