"""What counts as a sentence."""

import unicodedata

from timespot.common.errors import UsageError

MAX_SENTENCE = 2000
"""Characters."""


def clean_sentence(text: str) -> str:
    """Normalise white space and accents; refuse what is empty or too long."""
    if len(text) > MAX_SENTENCE:
        raise UsageError(f"The sentence has {len(text):,} characters; the limit is {MAX_SENTENCE:,}.")
    cleaned = " ".join(unicodedata.normalize("NFC", text.encode(errors="replace").decode()).split())
    if not cleaned:
        raise UsageError("The sentence is empty. Describe what to look for.")
    return cleaned
