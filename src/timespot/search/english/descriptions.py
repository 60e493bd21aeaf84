"""Questions turned into the descriptions that encoders were trained on."""

import re

from timespot.search.english.grammar import AUXILIARY

_OPENINGS = re.compile(
    r"^(?:(?:please |can you |could you )*(?:show me|find me|find|search for|look for|take me to)"
    r"(?: the (?:moment|part|time|scene|clip))?(?: (?:when|where))?"
    rf"|(?:in |at |on )?(?:what|which) (?:location|place|time|point|moment) {AUXILIARY}"
    rf"|what colou?r {AUXILIARY}"
    rf"|(?:where|when|why|how|what|who|whom)(?:['’]s| {AUXILIARY}))"
    r"(?: there| i (?:last )?see)? ",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(rf"^{AUXILIARY}(?: there)? ", re.IGNORECASE)
_ABOUT_A_THING = re.compile(rf"^(?:what|which|how many|how much) (.+?) {AUXILIARY} (.+)", re.IGNORECASE)


def as_description(sentence: str) -> str:
    """ "Where did I put the scissors?" becomes "I put the scissors". Anything that is no English question stays."""
    bare = sentence.rstrip("?. ")
    if opening := _OPENINGS.match(bare) or (sentence.endswith("?") and _YES_OR_NO.match(bare)):
        return bare[opening.end() :]
    if parts := _ABOUT_A_THING.match(bare):
        return f"{parts[2]}, {parts[1]}"
    return sentence.rstrip("?") or sentence
