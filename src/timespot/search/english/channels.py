"""What a sentence asks of words: "when did she say that the budget is gone?" asks speech for "the budget is gone"."""

import re
from typing import NamedTuple

from timespot.core.spans import SCREEN, SPEECH
from timespot.search.english.descriptions import as_description

QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]+)["”“»」]')
_SURFACE = r"(?:sign|slide|label|screen|text|title|heading|caption|poster|\w*board|page|banner|plate|error)s?"
_WRITTEN = re.compile(
    rf"^(?:\S+ ){{0,5}}?{_SURFACE}(?: message)? (?:that |which )?(?:reads?|reading|says?|said|saying|titled|about|"
    r"mentions?|mentioning|with the (?:words?|text|title))\b[:,]? (.+)"
    r"|^(?:the words? )?(.+?) (?:is |was |appears? )?(?:written\b.*|on (?:the |a )?(?:screen|slide))$",
    re.IGNORECASE,
)
_SAID = re.compile(
    r"^(?:\S+ ){0,4}?(?:say(?:s|ing)?|said|mention(?:s|ed|ing)?|(?:tells?|told) \S+|discuss(?:es|ed|ing)?|"
    r"explain(?:s|ed|ing)?|(?:talk(?:s|ed|ing)?|speak(?:s|ing)?|spoke|ask(?:s|ed|ing)?)(?= about))\b[:,]?"
    r"(?: (?:some|any)thing)?(?: that| about)? (.+)",
    re.IGNORECASE,
)
_A_SCENE = re.compile(r"(?:an?|one|two|three|some|several|people|there) ", re.IGNORECASE)


class Asked(NamedTuple):
    words: str
    quoted: tuple[str, ...]
    """Phrases that must be there."""
    channel: str | None
    """The channel that the sentence names, if it does."""


def asked_by(sentence: str) -> Asked:
    """ "A man talks about cars" describes a scene, so it names no channel."""
    quoted, described = tuple(QUOTED.findall(sentence)), as_description(sentence)
    if QUOTED.match(described):
        return Asked(described, quoted, None)
    if written := _WRITTEN.match(described):
        return Asked(written[1] or written[2], quoted, SCREEN)
    if (said := _SAID.match(described)) and (quoted or described != sentence or not _A_SCENE.match(described)):
        return Asked(said[1], quoted, SPEECH)
    return Asked(described, quoted, None)
