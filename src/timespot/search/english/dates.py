"""Dates as people say them: "yesterday morning", "on 3 March", "since Monday"."""

import re
from calendar import monthrange
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import count

from dateutil import parser
from dateutil.relativedelta import relativedelta

from timespot.core.clock import in_machine_zone
from timespot.core.errors import UsageError
from timespot.core.terms import terms_of

When = str | date | datetime
"""ISO 8601, such as "2026-03-01" or "2026-03-01 14:30"; words, such as "yesterday"; or a date or a datetime."""


@dataclass(frozen=True)
class Period:
    """From `since` to just before `until`. A time without a zone is what a clock showed where the video was made."""

    since: datetime | None = None
    until: datetime | None = None
    any_year: bool = False
    """No year was given, so an earlier one may be meant."""

    def years_earlier(self, years: int) -> "Period":
        back = relativedelta(years=years)
        return replace(self, since=self.since and self.since - back, until=self.until and self.until - back)


_WEEKDAYS = "mon tue wed thu fri sat sun".split()
_ROUGHLY = {"a": (1, 1), "an": (1, 1), "couple": (2, 3), "few": (2, 4), "several": (3, 7), "other": (1, 7)}
_LENGTHS = {"min": ("minutes", 1), "hr": ("hours", 1), "night": ("days", 1), "weekend": ("weeks", 1)}
_LENGTHS |= {"fortnight": ("weeks", 2), "year": ("months", 12)}
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
_AROUND = timedelta(minutes=30)  # on each side of "at 3 pm"
_LONGEST = 80  # characters in a date

_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b)"
_PART = f"(?:{'|'.join(_HOURS)})"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR, _NTH = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_NUMBER = (
    rf"(?:\d{{1,3}}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{_ONES}))?|{_ONES}|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:a )?(?:couple(?: of)?|few)|half an?(?= hour| year)|several|an?)"
)
_UNIT = r"(?:minute|min|hour|hr|day|weekend|week|fortnight|night|month|year)"
_AGO = rf"(?:(?:about|around|roughly|exactly) )?{_NUMBER} (?:{_UNIT}|{_WEEKDAY}(?<=day))s? (?:ago|back)"
_CLOCK = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b\.?|\d\d?:\d\d|noon|midday)"
_CALENDAR_DAY = (
    rf"(?:{_WEEKDAY},? )?(?:(?:the )?{_NTH} (?:of )?{_MONTH}|{_MONTH}\.? (?:the )?{_NTH})(?:,? {_YEAR})?"
    rf"|{_YEAR}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|(?:{_WEEKDAY},? )?the \d\d?(?:st|nd|rd|th)"
)
_WEEK = rf"(?:(?:last|this) week|the week before last|{_NUMBER} (?:weeks?|fortnight) ago)"
_RELATIVE_DAY = (
    rf"{_WEEKDAY},? (?:of )?{_WEEK}|{_WEEK},? (?:(?:on )?{_WEEKDAY}|today|yesterday)"
    rf"|the day before yesterday|yesterday|today|(?:last|this|this past) {_WEEKDAY}"
)
_RELATIVE_SPELL = (
    rf"tonight|last night|this {_PART}|(?:last|this|this past) (?:weekend|week|month|year|{_MONTH})|{_AGO}"
    rf"|the (?:night|weekend|week|month|year) before last|the other (?:day|night|week)"
)
_FROM_TO = "(?:between|from) {} (?:and|to|until|till) {}"
_BETWEEN = _FROM_TO.format(rf"({_CLOCK}|\d\d?)", f"({_CLOCK})")
_TIMES = "(?:" + _FROM_TO.format(rf"(?:{_CLOCK}|\d\d?)", _CLOCK) + f"|(?:at|around|after|before|since|until) {_CLOCK})"


def _with_hours(day: str) -> str:
    before = rf"(?:(?:{_TIMES}|{_CLOCK}|the {_PART} of) (?:on )?)?"
    return rf"{before}(?:{day})(?: (?:in the |at )?{_PART})?(?:,? (?:{_TIMES}|{_CLOCK}))?"


_RELATIVE = _with_hours(f"{_RELATIVE_DAY}|{_RELATIVE_SPELL}")
_DAY = _with_hours(f"{_CALENDAR_DAY}|{_RELATIVE_DAY}|{_RELATIVE_SPELL}|{_WEEKDAY}")
_DATE = rf"(?:{_DAY}|{_MONTH}(?:,? (?:of )?{_YEAR})?|{_YEAR})"
_RECENT = rf"(?:(?:in|during|over|within|from) )?the (?:last|past) (?:({_NUMBER}) )?({_UNIT})s?"
_RANGE = rf"(?:between|from) ({_DATE}|(?:the )?{_NTH}(?! \w+ {_CLOCK})) (?:and|to|until|till|through) ({_DATE})"
_BOUND = rf"(since|less than|after|before|more than|over(?= an? )|until|till|up to|up until) ({_DATE})"
_WITHIN = r"(?:on|in|during|from|earlier)"

DATE_PHRASE = (
    rf"{_RANGE}|(?=(?:in|during|over|within|from) ){_RECENT}|(?={_TIMES} ){_DAY}|{_BOUND}"
    rf"|(?:in |from |^)(?:{_RELATIVE}|{_WEEKDAY})['’]s (?:video|footage|recording|clip)s?(?: of(?= ))?"
    rf"|(?:on|at|over|during) the weekend|{_WITHIN} {_DATE}|{_RELATIVE}"
    rf"|(?=[a-z]+day\b(?! (?!{_PART})\w+ing)){_with_hours(_WEEKDAY)}"
)
"""A pattern for all that `period_of` reads. A name such as "March" needs a preposition before it."""
CLOCK_PHRASE = _TIMES


def may_hold_a_date(sentence: str) -> bool:
    """A quick look, since `DATE_PHRASE` takes a twentieth of a second to compile."""
    return bool(re.search(rf"(?i)\d|day|night|week|\b(?:{_MONTH}|{_WEEKDAY}|{_PART}|{_UNIT}s?)\b", sentence))


def period_of(phrase: str, now: datetime) -> Period:
    """Of words that fit `DATE_PHRASE`. A date without a year is the latest that is not still to come."""
    words = phrase.lower()
    if recent := re.fullmatch(_RECENT, words):
        return Period(now - _length(_between(recent[1] or "1")[1], recent[2]), None)
    if not re.fullmatch(_DAY, words) and (ends := re.fullmatch(_RANGE, words)):
        last = _date(ends[2], now)
        assert last.since
        day_alone = re.fullmatch(rf"(?:the )?{_NTH}", ends[1])  # "between 1 and 3 March"
        first = _date(f"{ends[1]} {last.since:%m %Y}" if day_alone else ends[1], last.since, day_first=bool(day_alone))
        return Period(first.since, last.until, last.any_year and (first.any_year or bool(day_alone)))
    if not re.fullmatch(_DAY, words) and (bound := re.fullmatch(_BOUND, words)):
        named = _date(bound[2], now, exact=True)
        if bound[1] in ("since", "less than", "after"):
            return Period(named.until if bound[1] == "after" else named.since, None, named.any_year)
        return Period(None, named.until if re.match("un|till|up", bound[1]) else named.since, named.any_year)
    if not re.fullmatch(_DAY, words):
        words = re.sub(rf"^{_WITHIN} |['’]s \w+(?: of)?$", "", re.sub(r"\w+ the weekend", "this weekend", words))
    return _date(words, now)


def period_between(since: When | None, until: When | None, now: datetime) -> Period:
    """Of the arguments of that name. A day is included whole at either end."""
    first, last = (Period() if when is None else _given(when, now) for when in (since, until))
    if first.since and last.until and in_machine_zone(first.since) >= in_machine_zone(last.until):
        raise UsageError(f"No time is both since {since} and until {until}. Swap them.")
    return Period(first.since, last.until)


def _given(when: When, now: datetime) -> Period:
    typed = re.sub("(?i)^(?:on|in) ", "", " ".join(str(when).split()))
    try:
        if len(typed) <= _LONGEST and re.fullmatch(_DATE, typed.lower()):
            return _date(typed.lower(), now, exact=True)
        if re.fullmatch(rf"{_YEAR}-\d\d", typed):
            return _spell(parser.isoparse(typed), "month")
        if re.match(_YEAR, typed):
            instant = datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", typed.upper(), count=1))
            return _spell(instant, "day") if typed.isdigit() else Period(instant, instant)
    except ValueError:
        pass
    raise UsageError(f"{typed[:_LONGEST]!r} is not a date. Write 2026-03-01, 2026-03-01T14:30 or yesterday.")


def _date(words: str, now: datetime, *, exact: bool = False, day_first: bool = False) -> Period:
    """A day or a longer spell, narrowed by any hours that are named. `exact` takes "3 pm" for an instant."""
    words = re.sub(
        r"\bnights? (?:ago|back)", "days ago at night", words.replace("the night before last", "2 nights ago")
    )
    words = re.sub(_BETWEEN, _with_both_halves, words)
    clocks, part = re.findall(rf"(\w+ )?\b({_CLOCK})", words), re.search(rf"(?<!fort){_PART}", words)
    bare = re.sub(rf"{_TIMES}|\b{_CLOCK}|the {_PART} of|(?:in the |at )?(?<!fort){_PART}|\bon\b|,", " ", words)
    bare = " ".join(bare.split())
    bare = {"this": "today", "to": "today", "last": "yesterday", "the other": "the other day"}.get(bare, bare)
    named = _ago(bare, now, exact or bool(clocks)) or _days(bare, now, day_first)
    assert named.since and named.until
    if not clocks:
        low, high = _HOURS[part[0]] if part else (0, 24)
        return Period(named.since + timedelta(hours=low), named.until + timedelta(hours=high - 24), named.any_year)
    opens, closes, is_late = named.since, named.until, part is not None and part[0] != "morning"
    times = [datetime.combine(named.since, _clock(clock, is_late)) for _, clock in clocks]
    if part and part[0] == "night":  # it runs into the next day
        times = [each + timedelta(each.hour < 12) for each in times]
        opens, closes = (named.since + timedelta(hours=hour) for hour in _HOURS["night"])
    if times[1:] and times[1] <= times[0]:
        times[1] += timedelta(1)
    around = timedelta() if exact else _AROUND
    start, end = {
        "after ": (times[0], closes),
        "since ": (times[0], closes),
        "before ": (opens, times[0]),
        "until ": (opens, times[0]),
    }.get(clocks[0][0], (times[0], times[1]) if times[1:] else (times[0] - around, times[0] + around))
    return Period(start, end, named.any_year)


def _with_both_halves(hours: re.Match[str]) -> str:
    """ "From 2 to 4 pm" begins at 2 pm, and "from 9 to 1 pm" at 9 am."""
    if not hours[1].isdigit():
        return hours[0]
    end, hour = _clock(hours[2], is_late=False), int(hours[1])
    return f"from {hour + 12 * (hour < 12 and hour + 12 <= end.hour)}:00 to {hours[2]}"


def _ago(words: str, now: datetime, exact: bool) -> Period | None:
    """ "A week ago" is vague, and reaches half a week either way. So do longer units."""
    if not (
        ago := re.fullmatch(r"(?:about |around |roughly |exactly |the (?=other))?(.+) (\w+?)s? (?:ago|back)", words)
    ):
        return _ago(f"{words} ago", now, exact) if words.startswith("the other") else None
    (least, most), unit = _between(ago[1]), ago[2]
    if unit == "weekend" or re.fullmatch(_WEEKDAY, unit):
        return _days(f"last {unit}", now - _length(least - 1, "week"), day_first=False)
    earliest, latest = now - _length(most, unit), now - _length(least, unit)
    if unit in ("minute", "min", "hour", "hr"):
        return Period(earliest - _AROUND * (not exact), latest + _AROUND * (not exact))
    reach = timedelta(0 if exact or "exactly" in words else (now - (now - _length(1, unit))).days // 2)
    return Period(_midnight(earliest - reach), _midnight(latest + reach) + timedelta(1))


def _days(words: str, now: datetime, day_first: bool) -> Period:
    if back := {"today": "0", "yesterday": "1", "the day before yesterday": "2"}.get(words):
        return _spell(now - timedelta(int(back)), "day")
    if unit := re.fullmatch(r"the (\w+) before last", words):
        return _days(f"last {unit[1]}", now - _length(1, unit[1]), day_first)
    if (week := re.search(rf"{_WEEK}\b", words)) and (named := re.search(rf"{_WEEKDAY}|today|yesterday", words)):
        ago = _ago(week[0], now, exact=True)
        then = (ago or _days(week[0], now, day_first)).since or now
        return _days(named[0], then if ago else then + timedelta(6), day_first)
    if (nth := re.fullmatch(rf"(?:{_WEEKDAY} )?the (\d+)\w\w", words)) and 1 <= int(nth[1]) <= 31:
        return _spell(next(day for back in count() if (day := now - timedelta(back)).day == int(nth[1])), "day")
    is_last, name = bool(re.match("last|this past", words)), re.sub("^(last|this past|this) ", "", words)
    if name in ("week", "month", "year") and "past" in words:
        return Period(now - _length(1, name), now)
    if name in ("week", "month", "year"):
        return _spell(now - _length(is_last, name), name)
    if name == "weekend":
        saturday = now - timedelta((now.weekday() - 5) % 7 + 7 * (is_last and now.weekday() >= 5))
        return Period(_midnight(saturday), _midnight(saturday) + timedelta(2))
    if re.fullmatch(_WEEKDAY, name):
        return _spell(now - timedelta((now.weekday() - _WEEKDAYS.index(name[:3])) % 7 or 7 * is_last), "day")
    return _on_the_calendar(name, now - relativedelta(months=int(is_last)), day_first)


def _on_the_calendar(words: str, now: datetime, day_first: bool) -> Period:
    has_year, bare = bool(re.search(_YEAR, words)), re.sub(rf"{_WEEKDAY}|\bthe\b|\bof\b", "", words).strip()
    unit = "year" if bare.isdigit() else "day" if re.search(r"\d", re.sub(_YEAR, "", bare)) else "month"
    orders = [True] if day_first else [False] if re.match(_YEAR, bare) else [False, True]
    try:
        days = {parser.parse(bare, default=datetime(2000, 1, 1), dayfirst=order) for order in orders}
    except (ValueError, OverflowError) as error:
        raise UsageError(f"There is no such date as {words!r}.") from error
    if len(days) > 1:
        raise UsageError(f"In {words!r} either the day or the month may come first. Write {min(days):%Y-%m-%d}.")
    day = days.pop()
    if not has_year:
        years = (year for year in range(now.year, 0, -1) if day.day <= monthrange(year, day.month)[1])
        day = next(dated for year in years if (dated := day.replace(year=year)) <= now)
    return replace(_spell(day, unit), any_year=not has_year)


def _spell(inside: datetime, unit: str) -> Period:
    """The whole day, week from Monday, month or year."""
    day = _midnight(inside)
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    return Period(starts.get(unit, day), starts.get(unit, day) + _length(1, unit))


def _clock(words: str, is_late: bool) -> time:
    if words in ("noon", "midday"):
        return time(12)
    try:
        clock = parser.parse(re.sub(r"(?<=\d)\.(?=\d)", ":", words).replace(".", "")).time()
    except ValueError as error:
        raise UsageError(f"There is no such time of day as {words!r}.") from error
    return clock.replace(hour=clock.hour + 12) if is_late and clock.hour < 12 and "m" not in words else clock


def _between(number: str) -> tuple[float, float]:
    """The least and the most that it may mean."""
    word = re.sub(r"^an? | of$", "", number)
    return (0.5, 0.5) if "half" in word else _ROUGHLY.get(word) or (int(terms_of(word)[0]),) * 2


def _length(number: float, unit: str) -> relativedelta:
    name, each = _LENGTHS.get(unit, (f"{unit}s", 1))
    return relativedelta(**{name: each * number})  # type: ignore[arg-type]


def _midnight(day: datetime) -> datetime:
    return datetime.combine(day, time())
