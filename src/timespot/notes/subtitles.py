"""Files of subtitles, and which of them goes with a video."""

import glob
import html
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pysubs2 import SSAEvent, SSAFile
from pysubs2.formats.subrip import SubripFormat

from timespot.core.errors import TimespotError
from timespot.core.files import read_text
from timespot.core.words import Utterance
from timespot.notes.records import parse_rows, seconds
from timespot.notes.written import WrittenNote, check_count

SUFFIXES = ".srt", ".vtt", ".ass", ".ssa"
MAX_BYTES = 32 << 20
"""A film's subtitles take 0.1 MiB, and an hour of a drone's log of every frame about this."""
VIDEO_SUFFIX = r"\.(?:mp4|m4v|mov|mkv|avi|webm|wmv|mts|m2ts|ts|mpe?g|mxf|flv|3gp|ogv)"
"""A pattern for the usual ones."""

_LANGUAGE = re.compile(r"(?!old|bak|new|tmp)([a-z]{2,3}([-_]\w{2,8})?|english)(\.(sdh|cc|hi))?", re.IGNORECASE)
_TELEMETRY = re.compile(r"\b(iso|shutter|fnum|gps|latitude|framecnt|srtcnt)\b\W{0,3}[\d-]", re.IGNORECASE)
_TO = r"(?:--?>|[–—]>)"
_STAMP = r"(?:-?\d{1,4}:\d\d?:\d\d?(?:[.,]\d{1,9})?|\d\d?:\d\d[.,]\d{1,9})(?![\d:])"
_SBV = re.compile(r"^(\d:\d\d:\d\d\.\d{3}),(\d:\d\d:\d\d\.\d{3})$", re.MULTILINE)
_TIMES = rf"(?:-?\d[\d:., \t]*+{_TO}|\d++:\S*+[ \t]*+-->|\S++ ?--> ?{_STAMP}|{_STAMP}[^\w\n]{{1,9}}{_STAMP}(?!.))"
"""The start of a line that is meant to give a cue's times, rightly or not."""
_COMMENT = re.compile(rf"\n\n(?:NOTE|STYLE|REGION|WEBVTT)(?!\S).*(?:\n(?!{_TIMES}).*)*+")
_TAG = re.compile(r"<(?: [biu] ?|(?:/ ?)?[a-zA-Z][^<>]*|\d[\d:.]+)>")  # <i>, <v Ann>, <c.loud>, one word's time
_LONGEST_CUE = 20_000  # characters with its markup; a dozen lines with a time for each word take a tenth
_ROLL_GAP = 0.05
"""Seconds. YouTube shows the old line alone for 0.01 s between two rolling cues."""


class _Cues(SubripFormat):
    """SRT and WebVTT alike, with times as they are written in practice, and only at the start of a line."""

    TIMESTAMP = re.compile(rf"^{_STAMP}(?=\s*{_TO}\s*{_STAMP})|(?<=[-–—]>)\s*{_STAMP}")

    @staticmethod
    def timestamp_to_ms(groups: Sequence[str]) -> int:
        return round(1000 * seconds("".join(groups).strip()))


def read_cues(path: Path) -> list[tuple[int, Utterance]]:
    """Each cue of a file of subtitles, with its line number."""
    return _parse(read_text(path, MAX_BYTES), path)


def are_cues(text: str) -> bool:
    """Whether a file with another suffix holds subtitles: a line of two times, and nothing else, near its top."""
    lines = [line.strip() for line in text[:1000].split("\n")[:6]]
    return any(_SBV.match(line) or re.fullmatch(rf"{_STAMP}\s*{_TO}\s*{_STAMP}", line) for line in lines)


def cue_notes(text: str, path: Path) -> list[WrittenNote]:
    """A cue says when something was said, not how long it lasted, so its middle is a timestamp."""
    check_count(max(text.count("-->"), text.count("\nDialogue:")), path)
    numbered = _parse(text, path)
    if is_telemetry(cues := [cue for _, cue in numbered]):
        raise TimespotError(f"{path} is a camera's log of its settings, and holds no notes.")
    said = ((line, cue, new) for (line, cue), new in zip(numbered, new_words(cues), strict=True))
    return [WrittenNote(path, new, (cue.start + cue.end) / 2, line=n) for n, cue, new in said if new or not cue.text]


def _parse(text: str, path: Path) -> list[tuple[int, Utterance]]:
    lines = [_SBV.sub(r"\1 --> \2", line.strip()) for line in text.split("\n")]
    events = _substation(lines, path) if "[Events]" in lines else _subrip(lines, path)
    if not events:
        raise TimespotError(f"{path} holds no subtitles.")
    cues = zip((line for line, _ in events), parse_rows(events, _spoken, path), strict=True)
    return [(line, cue) for cue, line in {cue: line for line, cue in cues if cue}.items()]  # layers repeat a line


def _subrip(lines: list[str], path: Path) -> list[tuple[int, SSAEvent]]:
    """pysubs2 takes mistyped times, comments and a cue's name for words, and drops a last line of digits.

    So the times are checked first, and each cue's words are followed by a number and nothing else.
    """
    timings = [(number, line) for number, line in enumerate(lines, start=1) if re.match(_TIMES, line)]
    parse_rows(timings, _check_times, path)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(["", *lines]))
    if re.match(r"\s*\d+\n", text):
        text = re.sub(rf"\n\d++\n+(?={_TIMES})", "\n\n0\n", text)
    else:
        text = re.sub(rf"\n(?:\n(?!{_TIMES}).++\n|\d++\n)?(?={_TIMES})", "\n\n0\n", _COMMENT.sub("\n", text))
    _Cues.from_file(events := SSAFile(), io.StringIO(text + "\n\n0"), "srt", keep_html_tags=True)
    return [(number, event) for (number, _), event in zip(timings, events, strict=True)]


def _check_times(line: str) -> None:
    if len([_Cues.timestamp_to_ms(stamp) for stamp in _Cues.TIMESTAMP.findall(line)]) != 2:
        raise ValueError("the times should look like 00:01:05,000 --> 00:01:08,000.")


def _substation(lines: list[str], path: Path) -> list[tuple[int, SSAEvent]]:
    """Line by line, so that an error has its line."""
    rows = [(number, line) for number, line in enumerate(lines, start=1) if line.startswith("Dialogue:")]
    events = parse_rows(rows, lambda line: SSAFile.from_string(line, "ssa" if "Marked=" in line else "ass")[0], path)
    return [(number, event) for (number, _), event in zip(rows, events, strict=True)]


def _spoken(event: SSAEvent) -> Utterance | None:
    """Without markup. None for a drawing."""
    if len(event.text) > _LONGEST_CUE:
        raise ValueError(f"a cue has over {_LONGEST_CUE:,} characters.")
    spaced = re.sub(r"(?i)<br ?/?>|(?<=\S)(?=<v[ .])", "\n", event.plaintext)
    untagged = _TAG.sub("", re.sub(r"<rt>[^<]*|&#\d{8,}", "", spaced))  # ruby text repeats a word; no such character
    text = re.sub(r"\n+", "\n", html.unescape(untagged).strip())
    return None if "\\p" in event.text and event.is_drawing else Utterance(event.start / 1000, event.end / 1000, text)


def subtitles_beside(video: Path) -> Path | None:
    """The newest of walk.srt, walk.vtt and walk.mp4.srt; or else of those with a language, such as walk.en.srt."""
    found, namesakes = [], list(video.parent.glob(f"{glob.escape(video.stem)}.*"))
    others = [path for path in namesakes if path != video and re.fullmatch(VIDEO_SUFFIX, path.suffix, re.IGNORECASE)]
    for path in namesakes:
        if is_named_for(path, video) and path.is_file() and not any(_is_rather_for(path, o, video) for o in others):
            found.append((not _language(path, video), path.stat().st_mtime_ns, path))
    return max(found)[-1] if found else None


def is_named_for(path: Path, video: Path) -> bool:
    """Whether a file of this name, beside the video, counts as its subtitles."""
    if path.suffix.lower() not in SUFFIXES or not path.match(f"{glob.escape(video.stem)}.*"):
        return False
    language = _language(path, video)
    return not language or bool(_LANGUAGE.fullmatch(language))


def _is_rather_for(path: Path, other: Path, video: Path) -> bool:
    """walk.mov.srt belongs to walk.mov, and walk.cam.srt to walk.cam.mp4, though both could pass for languages."""
    names = [other.name, *([other.stem] if other.stem != video.stem else [])]
    return any(path.name.casefold().startswith(f"{name.casefold()}.") for name in names)


def _language(path: Path, video: Path) -> str:
    return path.stem[len(video.stem) :].removeprefix(video.suffix).lstrip(".")


def is_telemetry(cues: Sequence[Utterance]) -> bool:
    """Whether they are a drone's, which log its settings and its position."""
    return sum(len(_TELEMETRY.findall(cue.text)) > 1 for cue in cues) > len(cues) / 2


def new_words(cues: Sequence[Utterance]) -> Iterator[str]:
    """For each cue, given in order, its text without the lines that rolling captions carry over from the last."""
    shown, until = list[str](), -1.0
    for cue in cues:
        lines = [" ".join(line.split()) for line in cue.text.splitlines() if line.strip()]
        may_repeat = len(lines) if cue.end - cue.start < _ROLL_GAP else len(lines) - 1
        counts = range(min(may_repeat, len(shown)), 0, -1) if cue.start <= until + _ROLL_GAP else ()
        yield " ".join(lines[next((count for count in counts if lines[:count] == shown[-count:]), 0) :])
        shown, until = lines or shown, cue.end


def as_speech(cues: Sequence[Utterance]) -> list[Utterance]:
    """Each line once, and nothing of a drone's log."""
    ordered = [] if is_telemetry(cues) else sorted(cues, key=lambda cue: cue.start)
    said = zip(ordered, new_words(ordered), strict=True)
    return [Utterance(max(0, cue.start), max(0, cue.start, cue.end), text) for cue, text in said if text]
