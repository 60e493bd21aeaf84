"""Which occurrences are wanted: the first, the last, or all of them. "The last slice" is only a slice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from timespot.search.english.grammar import AUXILIARY, DETERMINER, PREPOSITION, SUBJECT, is_personal


class Cue(NamedTuple):
    """Some characters of a sentence, what they ask for, and what stands in their place once that is known."""

    start: int
    end: int
    wanted: str
    """"first", "last" or "all"."""
    replacement: str = ""


_WHICH = r"(?P<which>first|last|final|earliest|latest|most recent(?:ly)?)"
_COMPOUND = (
    r"(?![- ](?:aid|class|floor|person|name|responders?|base|place|prize|lady|gear|minute|supper|resort|rites|light"
    r"|edition|birthday|round|half|thing|of|longer|forever|night|week|month|year)\b)(?!-)"
)
_NAME = rf"(?!{SUBJECT} )(?:{DETERMINER} )?(?:(?!(?:{DETERMINER}|{PREPOSITION}) )[\w-]+ ){{1,4}}"
_LEAD = r"(?:(?:show|give) me |find |list )?"
_NOT_AN_ORDER = r"(?:at|the|finish|come|go|place|rank|head|feet|face|to|very)"

_ANYWHERE = [
    rf"\b(?:I|we|he|she|they) (?P<cue>{_WHICH} ){_COMPOUND}(?=\w)",
    rf"\b{AUXILIARY} {SUBJECT} (?P<cue>{_WHICH}){_COMPOUND} ",
    rf"^(?:where|when|what time) (?:did|does|do) {_NAME}(?P<cue>{_WHICH}){_COMPOUND} ",
    rf"\b(?:was|were|is|are) {_NAME}(?P<cue>{_WHICH}) (?=\w+e[dn]\b|put|left|visible|heard|said|in\b|on\b|at\b)",
    rf"^(?P<cue>{_WHICH} seen:? )",
    rf"^(?P<cue>(?:(?:when|where|what)(?: was| is|['’]s) |{_LEAD})(?:the )?(?:very )?{_WHICH} "
    r"(?:(?:time|(?:place|thing)(?= (?:that |where )?(?:I|we) ))(?: that| when| where)?(?! of\b| lapse)"
    r"|(?:appearance|sighting|occurrence|instance|shot|clip|view) of) )",
    rf"^(?:what|where|who|when|which \w+) (?:did|do|does|was|were) .*\b(?!{_NOT_AN_ORDER} )\w+"
    rf" (?P<cue>{_WHICH})$",
    rf"^(?:who|which \w+) (?:arrived|appeared|left|entered|passed|spoke) (?P<cue>{_WHICH})$",
]
_IN_A_QUESTION = [rf"\b(?P<cue>(?:for )?the {_WHICH} time)$"]
_EVERY = [
    rf"^(?P<cue>how (?:many times|often)) {AUXILIARY}\b",
    rf"^(?P<cue>{_LEAD}(?:every time|each time|whenever|all (?:of )?the times)(?: that| when)? )(?![^,]*,)",
    r"^(?P<cue>(?:count (?:how many |the (?:number of )?)|how many |(?:the )?number of )times(?: that)? )",
    r"^(?P<cue>how many )\w+ (?:\w+ )?(?:pass|passed|drove|went|came|walked|arrived|entered|appeared)\b",
]


def cues_in(clause: str) -> Iterator[Cue]:
    """The clause has no closing punctuation."""
    for pattern in [*_EVERY, *_ANYWHERE, *_IN_A_QUESTION * is_personal(clause)]:
        if found := re.search(pattern, clause, re.IGNORECASE):
            which = (found.groupdict().get("which") or "all").lower()
            wanted = which if which == "all" else "first" if which in ("first", "earliest") else "last"
            yield Cue(*found.span("cue"), wanted, "when" if pattern == _EVERY[0] else "")
