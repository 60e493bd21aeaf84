"""Notes jotted one to a line, such as `0:05 I pick it up`, and the chapters of a video's description."""

import logging
import re
from pathlib import Path

from timespot.media.discovery.kinds import VIDEO_SUFFIXES
from timespot.notes.written import WrittenNote, parse_notes, typed_time

log = logging.getLogger(__name__)

_SUFFIX = f"(?:{'|'.join(map(re.escape, VIDEO_SUFFIXES))})"
_CLOCK = r"\d{1,4}(?:[:;]\d{1,3}){1,3}(?:\.\d{1,6}|,\d{3}(?=[\s\]]|$))?"
_WITH_UNITS = r"(?:\d{1,6}(?:\.\d{1,3})?(?:h|ms|min|m|sec|s)){1,3}(?:\d\d)?"
_TO = r" ?(?:--?>|[-–—→~]|to) ?"
_TIMES = rf"(?:({_CLOCK})(?:{_TO}({_CLOCK}))?|({_WITH_UNITS})(?:{_TO}({_WITH_UNITS}))?)(?![:;.]?\d)"
_BULLET = r"(?:[-*+>•◦‣▪●·–—#]{1,6} ?|\d{1,3}[.)] |\[[ x]\] ){0,2}"
_LEADING = re.compile(
    rf"{_BULLET}(?:(?P<video>\S{{1,200}}?{_SUFFIX})[ :@]{{1,3}})?[*`]{{0,2}}[\[(@]?{_TIMES}"
    r"(?:\]\(\S{1,500}\)|[\])]|(?!\w))[*`]{0,2}(?: ?[-–—:|,;.](?!\d)| [-–—|])? ?(?P<text>.*)",
    re.IGNORECASE,
)
_TRAILING = re.compile(rf"(?: ?[-–—:|,@])? [\[(]?({_CLOCK})(?:{_TO}({_CLOCK}))?[\])]?$")
_CAMERA_NAME = r"[A-Z]{1,4}_?\d{4}\w{0,24}"  # C0001, GX010041, IMG_1234
_VIDEO_HEADING = rf"(?i){_BULLET}\**(?:(?:video|file|clip): ?)?(.{{1,300}}{_SUFFIX}|{_CAMERA_NAME})\**:?\**"
_DELIMITED = re.compile(r"[^ ,;|\t]*+(?:,\d{3}(?= )|(?:;\d\d)++(?= ))?+ ?[,;|\t]")
"""A row of a table, as against `00:00:05,500 I stir` and `00:00:05;02 I stir`."""


def are_timed_lines(text: str) -> bool:
    """Whether most lines begin with a time and a space, which no table's do."""
    lines = [line.strip() for line in text[:4000].split("\n") if line.strip()]
    spaced = [line for line in lines if not _DELIMITED.match(line)]
    return 2 * sum(bool(_LEADING.fullmatch(" ".join(line.split()))) for line in spaced) > len(lines)


def timed_notes(text: str, path: Path) -> list[WrittenNote]:
    """A line with a video's file name heads the notes about it. Other lines without a time are reported."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if any(map(str.isalnum, line))]
    notes, untimed = _read(lines, path)
    if not notes:
        notes, untimed = _read([(number, _time_first(line)) for number, line in lines], path)
    if notes and untimed:
        where = ", ".join(f"line {number}" for number in untimed[:5])
        log.warning("%s, %s: there is no time. Skipped: %d.", path, where, len(untimed))
    return notes


def _read(lines: list[tuple[int, str]], path: Path) -> tuple[list[WrittenNote], list[int]]:
    """An indented line continues its note, and a time that stands alone takes the line below it."""
    found, untimed, parts = [], [], list[str]()
    video: str | Path = path
    for number, raw in lines:
        if timed := _LEADING.fullmatch(line := " ".join(raw.split())):
            parts = [timed["text"]]
            found.append((number, (timed["video"] or video, parts, *filter(None, timed.groups()[1:-1]))))
        elif parts and (raw[0].isspace() or not parts[-1]):
            parts.append(line)
        elif heading := re.fullmatch(_VIDEO_HEADING, line):
            video, parts = heading[1], []
        else:
            untimed.append(number)
            parts = []
    return parse_notes(found, lambda row: _note(*row), path), untimed


def _note(video: str | Path, parts: list[str], start: str, end: str | None = None) -> WrittenNote:
    return WrittenNote(video, " ".join(parts).strip(), typed_time(start), typed_time(end))


def _time_first(raw: str) -> str:
    """`Intro - 0:00` as `0:00 Intro`."""
    line = " ".join(raw.split())
    if not (found := _TRAILING.search(line)):
        return line
    return f"{'-'.join(filter(None, found.groups()))} {re.sub(f'^{_BULLET}', '', line[: found.start()])}"
