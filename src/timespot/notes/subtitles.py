"""Files of subtitles, and which of them goes with a video."""

import glob
import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pysubs2

from timespot.core.errors import TimespotError
from timespot.core.files import read_text
from timespot.core.words import Utterance
from timespot.notes.records import seconds

SUFFIXES = ".srt", ".vtt"
MAX_BYTES = 32 << 20
"""A film's subtitles take 0.1 MiB, and an hour of a drone's log of every frame about this."""
VIDEO_SUFFIX = r"\.(?:mp4|m4v|mov|mkv|avi|webm|wmv|mts|m2ts|ts|mpe?g|mxf|flv|3gp|ogv)"
"""A pattern for the usual ones."""

_LANGUAGE = re.compile(r"(?!old|bak|new|tmp)([a-z]{2,3}([-_]\w{2,8})?|english)(\.(sdh|cc|hi))?", re.IGNORECASE)
_TELEMETRY = re.compile(r"\b(iso|shutter|fnum|gps|latitude|framecnt|srtcnt)\b\W{0,3}[\d-]", re.IGNORECASE)
_ARROW = re.compile(r"\s*+-?\d[\d:.,\s]*+(?:--?>|[–—]>)|\s*+\d++:\S*+\s*+-->")
"""A line that is meant to give a cue's times, rightly or not."""
_STAMP = r"(-?\d{1,4}:\d\d?:\d\d?(?:[.,]\d{1,9})?|\d\d?:\d\d[.,]\d{1,9})"
_TIMING = re.compile(rf"\s*{_STAMP}\s*(?:--?>|[–—]>)\s*{_STAMP}(?![\d:])")
_SBV_TIMING = re.compile(r"^(\d:\d\d:\d\d\.\d{3}),(\d:\d\d:\d\d\.\d{3}) *$", re.MULTILINE)
_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_TAG = re.compile(
    r"<(?: [biu] ?|(?:/ ?)?[a-zA-Z][^<>]*|\d[\d:.]+)>"
)  # such as <i>, <v Ann>, <c.loud> and one word's time
_LONGEST_CUE = 20_000  # characters with its markup; a dozen lines with a time for each word take a tenth
_ROLL_GAP = 0.05
"""Seconds. YouTube shows the old line alone for 0.01 s between two rolling cues."""


def read_cues(path: Path) -> Iterator[tuple[int, Utterance]]:
    """Each cue of an SRT or WebVTT file, with its line number."""
    return parse_cues(read_text(path, MAX_BYTES), path)


def from_sbv(text: str) -> str:
    """YouTube's .sbv, which has a comma for the arrow, as SRT. Any other text is left as it is."""
    return _SBV_TIMING.sub(r"\1 --> \2", text) if _SBV_TIMING.match(text.lstrip()) else text


def are_cues(text: str) -> bool:
    """Whether a file with another suffix holds subtitles: a line of two times, and nothing else, near its top."""
    return any(_TIMING.fullmatch(line.rstrip()) for line in text[:1000].split("\n")[:6])


def parse_cues(text: str, path: Path) -> Iterator[tuple[int, Utterance]]:
    lines = text.split("\n")
    timings = [number for number, line in enumerate(lines) if _ARROW.match(line)]
    if not timings:
        raise TimespotError(f"{path} holds no subtitles.")
    is_numbered = "".join(lines[: timings[0]]).rstrip()[-1:].isdigit() and not text.lstrip().startswith("WEBVTT")
    for first, following in zip(timings, [*timings[1:], None], strict=True):
        body = lines[first + 1 : following]
        words = _paragraphs(body if following is None else _without_next_name(body, is_numbered))
        if len(words) > _LONGEST_CUE:
            raise TimespotError(f"{path}, line {first + 1}: a cue has over {_LONGEST_CUE:,} characters.")
        yield first + 1, Utterance(*_times(lines[first], f"{path}, line {first + 1}"), _plain(words))


def _times(line: str, where: str) -> tuple[float, float]:
    with suppress(TimespotError):
        if timing := _TIMING.match(line):
            return round(seconds(timing[1]), 3), round(seconds(timing[2]), 3)
    raise TimespotError(f"{where}: the times should look like 00:01:05,000 --> 00:01:08,000.")


def _without_next_name(body: list[str], is_numbered: bool) -> list[str]:
    """The next cue's number or name stands just above its times, usually after an empty line."""
    filled = [number for number, line in enumerate(body) if line.strip()]
    if not filled:
        return []
    last = body[filled[-1]].strip()
    is_just_above, is_apart = filled[-1] == len(body) - 1, filled[-1] > 0 and filled[-1] - 1 not in filled[-2:]
    is_number = last.isdecimal() and (is_numbered or is_just_above)
    return body[: filled[-1]] if is_number or (is_just_above and is_apart) else body


def _paragraphs(body: list[str]) -> str:
    """The cue's lines, although empty ones may lie among them, up to a comment or a style sheet."""
    kept, is_apart = [], False
    for line in body:
        if is_apart and _BLOCK.match(line):
            break
        is_apart = not line.strip()
        kept += [] if is_apart else [line]
    return "\n".join(kept)


def _plain(marked_up: str) -> str:
    spaced = re.sub(r"(?i)<br ?/?>|(?<=[^\s])(?=<v[ .])", "\n", marked_up)
    untagged = _TAG.sub("", re.sub(r"<rt>[^<]*", "", spaced))  # ruby text spells the same word again
    shown = pysubs2.SSAEvent(text=untagged).plaintext
    return html.unescape(re.sub(r"&#\d{8,}", "", shown)).strip()  # no character has so long a number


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
