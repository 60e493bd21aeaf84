"""What counts as a sentence."""

import re
import unicodedata

from timespot.core.errors import UsageError

MAX_SENTENCE = 2000  # characters
DEBRIS = re.compile(r"\x1b\[[\d;]*m|[\0\x1a\ufeff]")  # a terminal's colours, padding, and marks at the ends of files


def clean_sentence(text: str) -> str:
    """Normalise white space and accents; refuse what is empty or too long."""
    if not isinstance(text, str):
        raise UsageError(f"A sentence should be one text, not {text!r:.60}.")
    if len(text) > MAX_SENTENCE:
        raise UsageError(f"The sentence has {len(text):,} characters; the limit is {MAX_SENTENCE:,}.")
    cleaned = " ".join(unicodedata.normalize("NFC", DEBRIS.sub("", text.encode(errors="replace").decode())).split())
    if not cleaned:
        raise UsageError("The sentence is empty. Describe what to look for.")
    return cleaned
