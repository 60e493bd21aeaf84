"""Notes jotted one to a line, such as `0:05 I pick it up`, and the chapters of a video's description."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from timespot.notes.subtitles import VIDEO_SUFFIX
from timespot.notes.written import WrittenNote, parse_notes, typed_time

log = logging.getLogger(__name__)

_CLOCK = r"\d{1,4}(?:[:;]\d{1,3}){1,3}(?:\.\d{1,6}|,\d{3}(?=[\s\]]|$))?"
_WITH_UNITS = r"(?:\d{1,6}(?:\.\d{1,3})?(?:h|ms|min|m|sec|s)){1,3}(?:\d\d)?"
_TO = r" ?(?:--?>|[-–—→~]|to) ?"
_TIMES = rf"(?:({_CLOCK})(?:{_TO}({_CLOCK}))?|({_WITH_UNITS})(?:{_TO}({_WITH_UNITS}))?)(?![:;.]?\d)"
_BULLET = r"(?:[-*+>•◦‣▪●·–—#]{1,6} ?|\d{1,3}[.)] |\[[ x]\] ){0,2}"
_LEADING = re.compile(
    rf"{_BULLET}(?:(?P<video>\S{{1,200}}?{VIDEO_SUFFIX})[ :@]{{1,3}})?[*`]{{0,2}}[\[(@]?{_TIMES}"
    r"(?:\]\(\S{1,500}\)|[\])]|(?!\w))[*`]{0,2}(?: ?[-–—:|,;.](?!\d)| [-–—|])? ?(?P<text>.*)",
    re.IGNORECASE,
)
_TRAILING = re.compile(rf"(?: ?[-–—:|,@])? [\[(]?({_CLOCK})(?:{_TO}({_CLOCK}))?[\])]?$")
_CAMERA_NAME = r"[A-Z]{1,4}_?\d{4}\w{0,24}"  # C0001, GX010041, IMG_1234
_VIDEO_HEADING = re.compile(
    rf"{_BULLET}\**(?:(?:video|file|clip): ?)?(.{{1,300}}{VIDEO_SUFFIX}|{_CAMERA_NAME})\**:?\**", re.IGNORECASE
)
_DELIMITED = re.compile(r"[^ ,;|\t]*+(?:,\d{3}(?= )|(?:;\d\d)++(?= ))?+ ?[,;|\t]")
"""A row of a table, as against `00:00:05,500 I stir` and `00:00:05;02 I stir`."""
_LISTED = 5  # lines that a warning names


class _Timed(NamedTuple):
    video: str | Path
    times: list[str]
    parts: list[str]


def are_timed_lines(text: str) -> bool:
    """Whether most lines begin with a time and a space, which no table's do."""
    lines = [line.strip() for line in text[:4000].split("\n") if line.strip()]
    spaced = [line for line in lines if not _DELIMITED.match(line)]
    return 2 * sum(bool(_LEADING.fullmatch(" ".join(line.split()))) for line in spaced) > len(lines)


def timed_notes(text: str, path: Path) -> list[WrittenNote]:
    """A line with a video's file name heads the notes about it. Other lines without a time are reported."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if any(map(str.isalnum, line))]
    found, untimed = _timed(lines, path)
    if not found:
        found, untimed = _timed([(number, _time_first(line)) for number, line in lines], path)
    notes = parse_notes(found, _note, path)
    if notes and untimed:
        where = ", ".join(f"line {number}" for number in untimed[:_LISTED])
        log.warning("%s, %s: there is no time. Skipped: %d.", path, where, len(untimed))
    return notes


def _timed(lines: list[tuple[int, str]], path: Path) -> tuple[list[tuple[int, _Timed]], list[int]]:
    """An indented line continues its note, and a time that stands alone takes the line below it."""
    found, untimed, is_open = list[tuple[int, _Timed]](), [], False
    video: str | Path = path
    for number, raw in lines:
        line = " ".join(raw.split())
        if timed := _LEADING.fullmatch(line):
            times = [time for time in timed.groups()[1:-1] if time]
            found.append((number, _Timed(timed["video"] or video, times, [timed["text"]])))
            is_open = True
        elif is_open and (raw[0].isspace() or not found[-1][1].parts[-1]):
            found[-1][1].parts.append(line)
        elif heading := _VIDEO_HEADING.fullmatch(line):
            video, is_open = heading[1], False
        else:
            untimed.append(number)
            is_open = False
    return found, untimed


def _time_first(raw: str) -> str:
    """`Intro - 0:00` as `0:00 Intro`."""
    line = " ".join(raw.split())
    if not (found := _TRAILING.search(line)):
        return line
    return f"{'-'.join(filter(None, found.groups()))} {re.sub(f'^{_BULLET}', '', line[: found.start()])}"


def _note(timed: _Timed) -> WrittenNote:
    start, *end = map(typed_time, timed.times)
    return WrittenNote(timed.video, " ".join(filter(None, timed.parts)), start, end[0] if end else None)
