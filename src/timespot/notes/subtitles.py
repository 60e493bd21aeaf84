"""Reading subtitles, and telling which of their words are speech."""

import html
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pysubs2 import SSAEvent, SSAFile
from pysubs2.formats.subrip import SubripFormat

from timespot.core.errors import TimespotError
from timespot.core.files import read_text
from timespot.core.spans import Span
from timespot.core.words import Utterance
from timespot.notes.records import parse_rows, seconds
from timespot.notes.written import WrittenNote, check_count

log = logging.getLogger(__name__)

SUFFIXES = ".srt", ".vtt", ".ass", ".ssa"
"""Of the formats that are read as notes too."""
MAX_BYTES = 32 << 20
"""A film's subtitles take 0.1 MiB, and an hour of a drone's log of every frame about this."""
_LONGEST_CUE = 20_000  # characters with its markup; a dozen lines with a time for each word take a tenth
_ROLL_GAP = 0.05  # seconds; YouTube shows the old line alone for 0.01 s between two rolling cues
_PACE = 6.0  # bytes of UTF-8 a second, below which words cannot be all that is said; English speech has about 12

_OTHER_FORMATS = {"sami": r"(?i)<sami>", "ttml": r"<tt\b", "microdvd": r"^\{\d+\}\{", "mpl2": r"^\[\d+\]\[\d+\]"}
_SOUNDS = re.compile(r"\[[^][]*\]|\([^()]*\)|（[^（）]*）|[♪♫\d]")  # and digits
_SPEED = re.compile(r"(?i)\d ?(km/?h|[km]ph)")
_SETTING = re.compile(r"\b(iso|shutter|fnum|gps|latitude|framecnt|srtcnt)\b\W{0,3}[\d-]", re.IGNORECASE)
_TO = r"(?:--?>|[–—]>)"
_STAMP = r"(?:-?\d{1,4}:\d\d?:\d\d?(?:[.,]\d{1,9})?|\d\d?:\d\d[.,]\d{1,9})(?![\d:])"
_TIMES = rf"(?:-?\d[\d:., \t]*+{_TO}|\d++:\S*+[ \t]*+-->|\S++ ?--> ?{_STAMP}|{_STAMP}[^\w\n]{{1,9}}{_STAMP}(?!.))"
"""The start of a line that is meant to give a cue's times, rightly or not."""
_NEXT = rf"(?:\n\d++\n++|\n(?!{_TIMES}).++\n|\d++\n)?{_TIMES}|\n(?:NOTE|STYLE)\s"  # after a number or name; a comment
_CUE = re.compile(rf"^{_TIMES}.*(?:\n(?!{_NEXT}).*)*+", re.MULTILINE)
_MARKUP = re.compile(r"<rt>[^<]*|&#\d{8,}|<(?: [biu] ?|(?:/ ?)?[a-zA-Z][^<>]*|\d[\d:.]+)>")  # <v Ann>, a word's time
_DRAWING = re.compile(r"\bm( -?[\d.]+){2}(?: +[mnlbspc](?: +-?[\d.]+)++)++( c\b)?")


class _SrtOrVtt(SubripFormat):
    """With times as they are written in practice, and only at the start of a line. YouTube puts a comma between."""

    TIMESTAMP = re.compile(rf"^{_STAMP}(?=(?:\s*{_TO}\s*|,){_STAMP})|(?:(?<=[-–—]>)\s*|(?<=\.\d{{3}},)){_STAMP}")

    @staticmethod
    def timestamp_to_ms(groups: Sequence[str]) -> int:
        return round(1000 * seconds("".join(groups).strip()))


def read_cues(path: Path, frame_rate: float | None = None) -> list[Utterance]:
    """A cue that cannot be read is left out, and the first of them is named. MicroDVD counts in frames."""
    text, cues, errors = read_text(path, MAX_BYTES), [], []
    if kind := next((kind for kind, sign in _OTHER_FORMATS.items() if re.search(sign, text[:1000].lstrip())), None):
        try:
            rate = None if text.startswith("{1}{1}") else frame_rate
            return list(map(_as_cue, SSAFile.from_string(text, kind, rate)))
        except Exception as error:  # each of pysubs2's readers fails in its own way
            raise TimespotError(f"{path} cannot be read as {kind.upper()}: {error}.") from error
    for entry in _entries(text, path):
        try:
            cues += parse_rows([entry], _parse, path)
        except TimespotError as error:
            errors.append(str(error))
    if errors:
        log.warning("%s Cues skipped: %d.", errors[0], len(errors))
    return cues


def are_cues(text: str) -> bool:
    """Whether a file with another suffix holds subtitles: a line of two times, and nothing else, near its top."""
    times = rf"{_STAMP}\s*{_TO}\s*{_STAMP}|[\d:]+\.\d{{3}},{_STAMP}"
    return any(re.fullmatch(times, line.strip()) for line in text[:1000].split("\n")[:6])


def cue_notes(text: str, path: Path) -> list[WrittenNote]:
    """A cue says when something was said, not how long it lasted, so its middle is a timestamp."""
    check_count(len(entries := _entries(text, path)), path)
    lines = dict(zip(parse_rows(entries, _parse, path), (line for line, _ in entries), strict=True))
    if _is_telemetry(cues := list(lines)):
        raise TimespotError(f"{path} is a camera's log of its settings, and holds no notes.")
    said = ((cue, new) for cue, new in _new_words(cues) if new or not cue.text)
    return [WrittenNote(path, new, (cue.start + cue.end) / 2, line=lines[cue]) for cue, new in said]


def as_speech(cues: Sequence[Utterance]) -> list[Utterance]:
    """Each line once, though layers may repeat it. Nothing of a camera's log, or of a track that only names sounds."""
    ordered = [] if _is_telemetry(cues) else _merged(cues)
    said = [Utterance(max(0, cue.start), max(0, cue.start, cue.end), new) for cue, new in _new_words(ordered)]
    has_words = any(re.search(r"\w", _SOUNDS.sub("", cue.text)) or cue.text[:1].isdigit() for cue in said)
    return [cue for cue in said if has_words and cue.text.strip("♪♫ ")]


def share_written(cues: Sequence[Utterance], times: Sequence[Span]) -> float:
    """How much of these times the cues could fill with speech.

    Words that the cue before also has do not count, so a camera's log fills none, and a chapter's title little.
    """
    (starts, ends), before, filled = np.array(times).T, set[str](), 0.0
    for cue in cues:
        words = re.findall(r"[^\s!-&(-@]+", _SOUNDS.sub("", cue.text))  # \w would part Indic words at their vowels
        needed = sum(len(word.encode(errors="replace")) + 1 for word in words if word not in before) / _PACE
        overlap = (ends.clip(max=cue.end) - starts.clip(min=cue.start)).clip(min=0).sum()
        filled, before = filled + overlap * needed / max(needed, cue.end - cue.start, _ROLL_GAP), set(words)
    return filled / max(_ROLL_GAP, (ends - starts).sum())


def _entries(text: str, path: Path) -> list[tuple[int, str]]:
    """Each cue's line and text. pysubs2 gets one at a time, since it takes mistyped times and comments for words."""
    text, entries, line, place = "\n".join(map(str.strip, text.split("\n"))), [], 1, 0
    for cue in re.finditer("(?m)^Dialogue:.*", text) if "[Events]\n" in text else _CUE.finditer(text):
        line, place = line + text.count("\n", place, cue.start()), cue.start()
        entries.append((line, cue[0]))
    if not entries:
        raise TimespotError(f"{path} holds no subtitles.")
    return entries


def _parse(entry: str) -> Utterance:
    if len(entry) > _LONGEST_CUE:
        raise ValueError(f"a cue has over {_LONGEST_CUE:,} characters.")
    if entry.startswith("Dialogue:"):
        events = SSAFile.from_string(entry, "ssa" if "Marked=" in entry else "ass")
    else:  # pysubs2 drops a last line of digits, as the next cue's number
        _SrtOrVtt.from_file(events := SSAFile(), io.StringIO(entry + "\n\n0"), "srt", keep_html_tags=True)
    if not events:
        raise ValueError("the times should look like 00:01:05,000 --> 00:01:08,000.")
    return _as_cue(events[0])


def _as_cue(event: SSAEvent) -> Utterance:
    text = _MARKUP.sub("", re.sub(r"(?i)<br ?/?>|(?<=\S)(?=<v[ .])", "\n", event.plaintext))
    return Utterance(event.start / 1000, event.end / 1000, re.sub(r"\n+", "\n", html.unescape(text).strip()))


def _merged(cues: Sequence[Utterance]) -> list[Utterance]:
    """One for a line that is shown in overlapping layers, or that live captions write word by word."""
    merged, latest = list[Utterance](), dict[str, int]()
    for cue in sorted(dict.fromkeys(cues), key=lambda cue: cue.start):
        grows = merged and cue.text.startswith(f"{merged[-1].text} ") and cue.start <= merged[-1].end + _ROLL_GAP
        number = len(merged) - 1 if grows else latest.get(cue.text)
        if number is not None and (grows or cue.start < merged[number].end):
            merged[number] = Utterance(merged[number].start, max(cue.end, merged[number].end), cue.text)
        else:
            latest[cue.text] = len(merged)
            merged.append(cue)
    return merged


def _is_telemetry(cues: Sequence[Utterance]) -> bool:
    """Whether most give a camera's settings, or only put new numbers into the words of another, as dash cameras do."""
    numeric = [
        cue.text for cue in set(cues) if len(re.findall(r"\d+(?:\.\d+)?", cue.text)) > 2 or _SPEED.search(cue.text)
    ]
    wordings = Counter(re.sub(r"[\W\d]+", " ", text) for text in numeric)
    settings = sum(len(_SETTING.findall(cue.text)) > 1 for cue in set(cues))
    return 2 * max(settings, sum(count for count in wordings.values() if count > 1)) > len(set(cues))


def _new_words(cues: Sequence[Utterance]) -> Iterator[tuple[Utterance, str]]:
    """Each cue, given in order, and its text without drawings or the lines that rolling captions carry over."""
    shown, until = list[str](), -1.0
    for cue in cues:
        lines = [" ".join(line.split()) for line in _DRAWING.sub("", cue.text).splitlines() if line.strip()]
        may_repeat = len(lines) if cue.end - cue.start < _ROLL_GAP else len(lines) - 1
        counts = range(min(may_repeat, len(shown)), 0, -1) if cue.start <= until + _ROLL_GAP else ()
        yield cue, " ".join(lines[next((count for count in counts if lines[:count] == shown[-count:]), 0) :])
        shown, until = lines or shown, cue.end
