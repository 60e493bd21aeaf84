"""Clauses that place one event by another, its anchor: "after opening the coffee". To look after a child is none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from timespot.search.english.grammar import ASKING, AUXILIARY, DETERMINER, PREPOSITION, SUBJECT


class Connective(NamedTuple):
    start: int
    end: int
    side: str
    """"after" or "before"."""


_CONNECTIVE = re.compile(
    r"(?:\b(?:and|but) )?(?:\b(?:a few |\w+ )(?:second|minute|hour)s? "
    r"|\b(?:right|just|immediately|directly|shortly|soon|straight|next) (?=after|before))?"
    r"(?<![\w-])(?<!before or )(?<!how long )(after|before|prior to)(?= \S)",
    re.IGNORECASE,
)
_TAKES_AN_OBJECT = {
    "after": r"look\w*|runs?|running|ran|chas\w+|goes|going|named?|takes|ask\w*|call\w*|(?:clean|tidy)\w* up"
    r"|swim\w*|ra[cn]\w+|div\w+|ever|(?:day|morning|night|week|year)s?|before(?: and)?",
    "before": r"stand\w*|stood|kneel\w*|knelt|sits?|sitting|bow\w*|perform\w*|pos\w+|speak\w*|lies|lying"
    r"|laid|stretch\w*|never|(?:day|morning|night|week|year)s?",
}
"""Words before a connective that make it a part of an idiom, unless a clause follows."""
_NO_EVENT = re.compile(
    r"(?:all|that|this|which|then|long|now|dark|dawn|dusk|sunrise|sunset|midnight|noon|hours|another|the other|effects"
    r"|party|shave|and|or|photos?|pictures?|shots?|(?:me|him|them|it|us|you)$|\d[\d:.]*(?: ?[ap]\.?m)?$"
    r"|(?:about |around )?(?:[\w.]+ ){1,3}?(?:while|moments?|(?:second|minute|hour|day|week|month|year)s?)$)\b",
    re.IGNORECASE,
)
_A_CLAUSE = re.compile(rf"(?:{SUBJECT}|\w{{2,}}ing)\b", re.IGNORECASE)
_OPEN = re.compile(
    r"(?:(?:and |so )?(?:show me|tell me|find)(?: |$))?"
    rf"(?:what (?:else )?{AUXILIARY} (?:{SUBJECT}|(?:{DETERMINER} )?\w+) (?:do|doing|done|up to|(?P<words>say(?:ing)?))"
    r"|what (?:I|we|he|she|they) (?:did|(?:was|were) doing|(?P<speech>said))|what(?: was| is|['’]s) (?P<talk>said)"
    r"|what(?: was| is|['’]s)? (?:happen(?:s|ed|ing)|comes?|came|follow(?:s|ed)|next|going on)|what (?:is|was)"
    r"|(?:I|we) did"
    r"|where (?:did (?:I|we) go|(?:was|were) (?:I|we))|everything|anything|(?:the )?(?:moment|part|footage|videos?)"
    r"|)(?: ?(?:next|then))?",
    re.IGNORECASE,
)
_THING = re.compile(rf"\b(?:the|my|an?|our|some) (?:(?!(?:{PREPOSITION}|{DETERMINER}|and)\b)[\w-]+ ?){{1,3}}", re.I)
_MAIN_CLAUSE = re.compile(rf", ?| (?={ASKING} (?:\w+ )?(?:{AUXILIARY}|happen\w+)\b)", re.IGNORECASE)


def connectives_in(sentence: str) -> Iterator[Connective]:
    """Of a sentence with no closing punctuation."""
    for found in _CONNECTIVE.finditer(sentence):
        side = "after" if found[1].lower() == "after" else "before"
        left, right = sentence[: found.start(1)].rstrip().lower(), sentence[found.end() + 1 :].lower()
        clause = right.partition(",")[0]
        is_idiom = re.search(rf"\b(?:{_TAKES_AN_OBJECT[side]})$", left) and not _A_CLAUSE.match(clause)
        is_repeat = left.split()[-1:] == clause.split()[:1]  # "wave after wave"
        if not (is_idiom or is_repeat or _NO_EVENT.match(clause)):
            yield Connective(found.start(), found.end(), side)


def parted(sentence: str, connectives: list[Connective]) -> tuple[str, dict[str, str]]:
    """The main clause, and each side's anchor. The main clause may come first, last or between them."""
    main, anchors = re.sub(r"(?i)^(?:then|and|so|but)\W*$", "", sentence[: connectives[0].start]), {}
    for connective, end in zip(connectives, [*(c.start for c in connectives[1:]), len(sentence)], strict=True):
        anchor = sentence[connective.end : end]
        if not main.strip() and (rest := _MAIN_CLAUSE.search(anchor)):
            anchor, main = anchor[: rest.start()], anchor[rest.end() :]
        anchors[connective.side] = anchor.strip(" ,")
    return main.strip(" ,"), anchors


def between(sentence: str) -> tuple[str, dict[str, str]] | None:
    """ "Between opening the jar and closing it"; but not "between the sofa and the wall"."""
    found = re.fullmatch(r"(.*?)\b(?:in )?between (.+?) and (.+)", sentence, re.IGNORECASE)
    if not found or not (all(map(_A_CLAUSE.match, found.groups()[1:])) or re.search(r"\bdo |happen", found[1])):
        return None
    return found[1].strip(" ,"), {"after": found[2], "before": with_antecedent(found[3], found[2])}


def then_what(sentence: str) -> tuple[str, dict[str, str]] | None:
    """ "I poured the water, what did I do next?" and "what did I do when I finished pouring?"."""
    later = re.fullmatch(r"(?i)(.+?)[,.;] (?:and |then |so )*(what .+ (?:next|then|after that|afterwards))", sentence)
    if later and is_open(main := re.sub(r"(?i) (?:after that|afterwards)$", "", later[2])):
        return main, {"after": later[1]}
    done = re.fullmatch(r"(?i)(.+?) (?:following|once|(?:when|after) (?:I|we) (?:had )?finished) (.+)", sentence)
    return (done[1], {"after": done[2]}) if done and is_open(done[1]) else None


def is_open(clause: str) -> bool:
    """Whether it asks what happened, and names nothing to look for."""
    return bool(_OPEN.fullmatch(clause))


def asks_for_speech(clause: str) -> bool:
    return bool((found := _OPEN.fullmatch(clause)) and found.lastgroup)


def is_an_action(anchor: str) -> bool:
    return bool(_A_CLAUSE.match(anchor))


def refers_back(anchor: str) -> bool:
    return bool(re.search(r"\b(?:he|she|they|him|them|his|her|their|it|\w+self)\b", anchor, re.IGNORECASE))


def with_antecedent(clause: str, other: str) -> str:
    """With "it" or "them" replaced by the first thing that the other clause names."""
    thing = _THING.search(other)
    return re.sub(r"\b(?:it|them)\b", lambda _: thing[0].strip(), clause, count=1) if thing else clause
