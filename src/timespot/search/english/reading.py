"""A sentence taken apart into what to look for and when."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from timespot.core.errors import UsageError
from timespot.core.terms import COMMON, terms_of
from timespot.search.english import anchors
from timespot.search.english.channels import asked_by
from timespot.search.english.dates import CLOCK_PHRASE, DATE_PHRASE, Period, may_hold_a_date, period_of
from timespot.search.english.grammar import ASKING, AUXILIARY, DETERMINER, PREPOSITION, SUBJECT, is_personal
from timespot.search.english.order import cues_in


@dataclass(frozen=True)
class Reading:
    sentence: str
    """What to look for. Empty for "what did I do after…"."""
    order: str = "best"
    all: bool = False
    anchors: dict[str, "Reading"] = field(default_factory=dict)
    """By side: "after" or "before"."""
    period: Period = field(default_factory=Period)
    asks_for_speech: bool = False
    """It is "what did she say after…"."""
    caption: "Reading | None" = None
    """Another reading, where the anchors may only be a part of one scene's description."""
    is_question: bool = False
    """Its anchors are meant as such, unless the whole is one thing that was said or written."""
    not_understood: tuple[str, ...] = ()


_QUOTED = re.compile(r'["“„«「][^"“”„«»「」]+["”“»」]|(?<!\w)[\'‘][^\'‘’]+[\'’](?!\w)')
_FIRST_PLACEHOLDER = 0xF0000  # of a private use area
_CONTEXT = 2  # words on each side of a cue that a line or a note must share, for the cue to be mere wording

_FOLLOWER = (
    rf"(?:(?!of\b){PREPOSITION}|{ASKING}|{AUXILIARY}|{SUBJECT}|the|an?|my|after|before|between|while|right|just"
    rf"|about|and {ASKING}|\w{{2,}}ing)"
)
_DATED = rf"(?i)(?<![\w-])(?:{DATE_PHRASE})(?-i:(?<! sun)(?<! sat))(?=$|[,:;] | {_FOLLOWER}\b|(?<= ago) )"
_NOT_THE_VIDEOS_DATE = re.compile(
    rf"\b(?:(?!her |that |this ){DETERMINER}|or|and|(?<!\bI )(?<!\bwe )(?:made|built|set)|born|founded|released|dated"
    rf"|due|expir\w+|black|good|easter|cyber|every|next|(?!{ASKING} )\w+ s?he \w+) $",
    re.IGNORECASE,
)
_LEADS_ON = re.compile(rf"(?i)\b(?:{PREPOSITION}|about|is) $")
_BEYOND_US = re.compile(
    # orders
    r"\b(?:(?:second|third|fourth|fifth|next|previous|\d+(?:nd|rd|th)) time|(?:second|next)[ -]to[ -]last"
    r"|(?:first|last) (?:person|one) to"
    # relations to an event
    r"|before or after|how long (?:after|before)|\w+ (?:second|minute|hour)s?(?= after| before)"
    r"|(?:while|since|until) (?:I|we)"
    # times
    r"|(?<!most )recently|lately|earlier|the other day|tomorrow|(?:\S+ ){2}ago|yesterday (?:or|and)"
    r"|(?:or|and) (?:yester|to|mon|tues|wednes|thurs|fri|satur|sun)day|(?:first|last|past) \d+ ?(?:h|s|second|minute)s?"
    rf"|(?:last|this) (?:spring|summer|autumn|fall|winter)|{CLOCK_PHRASE}|at \d\d?$|on \d\d?[/.]\d\d?(?:[/.]\d+)?"
    r")(?![\w-])",
    re.IGNORECASE,
)


def read(sentence: str, now: datetime, lines: Sequence[str] = ()) -> Reading:
    """Quoted words are never read as time. Nor is a cue that one of the footage's `lines` has in that very wording."""
    return _Reader(sentence, now, lines).reading()


class _Reader:
    def __init__(self, sentence: str, now: datetime, lines: Sequence[str]) -> None:
        self._sentence, self._now, self._lines = sentence, now, list(map(terms_of, lines))
        self._quotations: dict[int, str] = {}
        self._unread: list[str] = []

    def reading(self) -> Reading:
        masked = _QUOTED.sub(self._placeholder, self._sentence)
        bare = masked.rstrip("?.! ")
        undated, period = self._without_date(bare)
        whole = replace(self._clause(undated, may_be_open=period != Period() or " thing " in undated), period=period)
        if undated == bare and whole.order == "best" and not whole.all:
            whole = replace(whole, sentence=self._sentence)
        beyond = (found[0] for found in _BEYOND_US.finditer(undated) if not self._is_said(undated, *found.span()))
        whole = replace(whole, not_understood=tuple(dict.fromkeys([*self._unread, *beyond])))
        return self._anchored(undated, whole, is_personal(masked)) or whole

    def _anchored(self, sentence: str, whole: Reading, personal: bool) -> Reading | None:
        found = [each for each in anchors.connectives_in(sentence) if not self._is_said(sentence, each.start, each.end)]
        first_of_each_side = sorted({each.side: each for each in reversed(found)}.values())
        parts = (
            anchors.parted(sentence, first_of_each_side)
            if found
            else anchors.between(sentence) or anchors.then_what(sentence)
        )
        if not parts or not all(parts[1].values()):
            return None
        main, clauses = parts
        is_sure = personal or (anchors.is_open(main) and all(map(anchors.is_an_action, clauses.values())))
        if not is_sure and any(map(anchors.refers_back, clauses.values())):
            return None
        read = {side: self._clause(anchors.with_antecedent(clause, main)) for side, clause in clauses.items()}
        target = self._clause(anchors.with_antecedent(main, next(iter(clauses.values()))), may_be_open=True)
        anchored = replace(target, anchors=read, period=whole.period, caption=whole, is_question=is_sure)
        return replace(anchored, not_understood=whole.not_understood)

    def _clause(self, clause: str, *, may_be_open: bool = False) -> Reading:
        cue = next((cue for cue in cues_in(clause) if not self._is_said(clause, cue.start, cue.end)), None)
        wanted = cue.wanted if cue else "best"
        clause = _tidy(clause[: cue.start] + cue.replacement + clause[cue.end :]) if cue else clause
        order, every = "best" if wanted == "all" else wanted, wanted == "all"
        if not clause or (may_be_open and anchors.is_open(clause)):
            return Reading("", order, every, asks_for_speech=anchors.asks_for_speech(clause))
        mark = "?" * bool(re.match(rf"{AUXILIARY}\b", clause, re.IGNORECASE))  # which tells a question from an order
        return Reading(clause.translate(self._quotations) + mark, order, every)

    def _without_date(self, sentence: str) -> tuple[str, Period]:
        for found in re.finditer(_DATED, sentence) if may_hold_a_date(sentence) else ():
            before, after = sentence[: found.start()], sentence[found.end() :]
            is_about_a_thing = _NOT_THE_VIDEOS_DATE.search(before) and not re.search(rf"{AUXILIARY} s?he \w+ $", before)
            is_a_name = bool(before) and found[0] in ("Today", "Yesterday", "Tonight") and not sentence.istitle()
            if re.fullmatch(r"(?i)(?!today|yesterday)\w+day", found[0]):  # a weekday alone, as in "mention Friday"
                is_a_name = not is_personal(sentence) or bool(asked_by(sentence).channel or _LEADS_ON.search(before))
            if is_about_a_thing or is_a_name or self._is_said(sentence, *found.span()):
                continue
            try:
                period = period_of(found[0], self._now)
            except UsageError:
                self._unread.append(found[0])
                continue
            rest = _tidy(before + after.lstrip(",:;"))
            self._unread += [other[0] for other in re.finditer(_DATED, rest)]
            return rest, period
        return sentence, Period()

    def _is_said(self, text: str, start: int, end: int) -> bool:
        words = [*text[:start].split()[-_CONTEXT:], text[start:end], *text[end:].split()[:_CONTEXT]]
        cue, phrase = set(terms_of(text[start:end])), terms_of(" ".join(words).translate(self._quotations))
        if len(cue) > 1 and any(set(phrase) - COMMON | cue <= set(line) for line in self._lines):
            return True  # "the meeting on Monday", where someone says "the meeting is on Monday"
        runs = (line[at : at + len(phrase)] for line in self._lines for at in range(len(line) - len(phrase) + 1))
        misheard = len(phrase) >= 2 * _CONTEXT  # one word of so many may differ
        return any(cue <= set(run) and sum(map(str.__ne__, run, phrase)) <= misheard for run in runs)

    def _placeholder(self, quotation: re.Match[str]) -> str:
        self._quotations[code := _FIRST_PLACEHOLDER + len(self._quotations)] = quotation[0]
        return chr(code)


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(" ,")
