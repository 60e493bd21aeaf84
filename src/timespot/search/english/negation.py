"""What a sentence says is not there: "a table without a cup" wants a table, and denies a cup."""

import re
from typing import NamedTuple

from timespot.search.english.channels import QUOTED
from timespot.search.english.grammar import ASKING, AUXILIARY, DETERMINER, PREPOSITION, SUBJECT


class Denial(NamedTuple):
    wanted: str
    """The rest of the sentence. Empty if that names nothing."""
    denied: tuple[str, ...] = ()
    of_things: bool = True
    """Only things are denied, which a picture can lack. Otherwise an action or a state is, which it seldom shows."""


_JOINT = r"(?:and|but|while|when|where|because|unless|until|although|though|so|as|then|if)"
_PLACE = rf"(?:(?!of\b){PREPOSITION}|through|across|along|behind|beside|around|there|here)"
_NOT = rf"(?:(?:(?:{AUXILIARY}|will|would) )?(?:not|never|no longer)|cannot|\w+n['’]t|(?:do|does|did|is|was|ca)nt)"
_WORD = rf"(?!(?:{_JOINT}|{_PLACE}|{AUXILIARY}|{DETERMINER}|{SUBJECT}|{ASKING}|that|n?or|no|not)\b)[\w'’-]+"
_THING = rf"(?:(?:{DETERMINER}|any) )?{_WORD}(?: (?!\w{{3,}}ing |\w+ {DETERMINER} ){_WORD}){{0,3}}"
_THINGS = rf"{_THING}(?:(?:, {_THING})*,? n?or {_THING})*(?:(?:, {_THING})* and {_THING}$)?"
_MORE = rf"(?: (?!{_JOINT}\b)[^\s,;.]+)"  # a word of the same clause
_LACKING = (
    r"(?:(?:and|but) )?(?:without(?! \w{3,}ing\b)|except(?: for)?|excluding|other than|apart from|instead of|neither"
    r"|rather than|lack(?:s|ing)|(?:empty|devoid|free) of|(?<=thing )but|(?:with |ha(?:s|ve|d) )?no(?! longer\b))"
    rf"|there(?: {AUXILIARY}|['’]s) no(?! longer\b)|(?:^not|there {_NOT})(?= (?:the|an?|any|my) )"
    r"|(?:, |and |but )not(?! \w+(?:ing|ed)\b)"
    rf"|(?:(?:that|which|who) )?{_NOT}(?: {SUBJECT})? (?:wear|hold|carry|contain|includ|hav)(?:e|ing)?"
)
_NOBODY = rf"(?:(?:with|there {AUXILIARY}) )?(?:nobody|no[ -]one|without any(?:one|body))(?: {AUXILIARY})?"
_THINGS_DENIED = re.compile(
    rf"(?i)\b(?:{_NOBODY}\b(?P<doing>(?:(?! {_PLACE}\b){_MORE})*)"
    rf"|(?:{_LACKING}) (?P<things>{_THINGS}(?: {AUXILIARY} \w+ing)?))(?: {_PLACE} (?:it|them)\b)?"
)
_CLAUSE_DENIED = re.compile(
    r"(?i)\b(?:(?:that|which|who|with|and|but) )?"
    rf"(?:{_NOT}|without|(?:fail\w*|forg[eo]ts?) to|(nothing|none))({_MORE}+)"
)
_NO_DENIAL = re.compile(
    rf"(?i){QUOTED.pattern}|\bno (?:\w+ ){{1,2}}signs?\b|\b(?:an?|the) no\b|\bno(?:\.? ?\d| matter)"
    r"|\bnot (?:only|just)\b|\bor not\b|\bnothing but\b|-not\b"
)
_NAMES_NOTHING = re.compile(
    rf"(?i)\W|\b(?:{ASKING}|{AUXILIARY}|{SUBJECT}|{DETERMINER}|{_JOINT}|{_PLACE}|(?:any|every)thing|all|show|me|find"
    r"|see|times?|moments?|shots?|frames?|footage|view|sight|visible|present)\b"
)


def denial_in(sentence: str) -> Denial:
    """Quoted words deny nothing, nor does "a no parking sign". Of a double negative, nothing is wanted."""
    wanted, denied, of_things = sentence, list[str](), True
    while found := _THINGS_DENIED.search(seen := _masked(wanted)) or _CLAUSE_DENIED.search(seen):
        before, after = wanted[: found.start()], wanted[found.end() :]
        if re.search(rf"(?i)\b{_NOT} $", before):
            return Denial("", (sentence,), of_things=False)
        if found.re is _CLAUSE_DENIED:
            denied.append(f"{'things' * bool(found[1])}{wanted[slice(*found.span(2))]}".strip())
        elif found["things"]:
            denied += re.split(r"(?i),? (?:n?or|and) |, ", wanted[slice(*found.span("things"))])
        else:
            denied.append(f"a person{wanted[slice(*found.span('doing'))]}")
        of_things &= found.re is _THINGS_DENIED
        wanted = " ".join((before + after).split()).strip("?.!, ")
    return Denial("" if denied and not _NAMES_NOTHING.sub("", wanted) else wanted, tuple(denied), of_things)


def is_negative(text: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:{_NOT}|{_LACKING}|without|no(?:body|thing|ne|r))\b", text))


def _masked(sentence: str) -> str:
    return _NO_DENIAL.sub(lambda found: "x" * len(found[0]), sentence.rstrip("?.! "))
