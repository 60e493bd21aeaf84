"""What counts as a sentence."""

import re
import unicodedata

from timespot.common.errors import UsageError

MAX_SENTENCE = 2000
"""Characters."""
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f]")  # a terminal's colours, and what cannot be printed


def printable(text: str) -> str:
    return _CONTROLS.sub("", text.encode(errors="replace").decode())


def clean_sentence(text: str) -> str:
    """Normalise white space and accents; refuse what is empty or too long."""
    if not isinstance(text, str):
        raise UsageError(f"A sentence should be one text, not {text!r:.60}.")
    if len(text) > MAX_SENTENCE:
        raise UsageError(f"The sentence has {len(text):,} characters; the limit is {MAX_SENTENCE:,}.")
    cleaned = " ".join(unicodedata.normalize("NFC", printable(text)).split())
    if not cleaned:
        raise UsageError("The sentence is empty. Describe what to look for.")
    return cleaned
