"""The small words of English, as patterns."""

import re

AUXILIARY = r"(?:did|do|does|is|are|was|were|am|has|have|had|can|could)"
SUBJECT = r"(?:I|we|you|he|she|they|it|(?:some|any)(?:one|body))"
DETERMINER = r"(?:the|an?|my|our|your|his|her|their|its|this|that|some|\w+['’]s)"
PREPOSITION = r"(?:in|into|on|onto|at|to|from|with|of|for|by|near|under|over|up|down|out|off|away|back|inside)"
ASKING = r"(?:what|where|when|who|whom|which|why|how)"


def is_personal(sentence: str) -> bool:
    """Whether it is a question, or about the speaker. Anything else may well be the caption of a scene."""
    pattern = rf"^(?:(?:in |at |on )?{ASKING}|{AUXILIARY}|show me)\b|\b(?:I|we(?! see))\b|\?$"
    return bool(re.search(pattern, sentence, re.IGNORECASE))
