"""The kinds of evidence about a video."""

from collections.abc import Iterable

from timespot.core.errors import UsageError

PICTURE, SPEECH, SCREEN, NOTES = "picture", "speech", "screen", "notes"


def channels_among(names: str | Iterable[str], known: list[str]) -> tuple[str, ...]:
    """The named ones, in the order of `known`. Names may have commas between them."""
    wanted = (names if isinstance(names, str) else ",".join(names)).lower().replace(",", " ").split()
    if not wanted or not set(wanted) <= set(known):
        raise UsageError(f"Choose among the channels {', '.join(known)}; not {','.join(wanted)!r}.")
    return tuple(name for name in known if name in wanted)
