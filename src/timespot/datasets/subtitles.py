"""Files of subtitles, and which of them goes with a video."""

import glob
import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pysubs2

from timespot.common.errors import TimespotError
from timespot.common.files import read_text
from timespot.timeline.words import Utterance

SUFFIXES = ".srt", ".vtt"
_LANGUAGE = re.compile(r"(?!old|bak|new|tmp)([a-z]{2,3}([-_]\w{2,8})?|english)(\.(sdh|cc|hi))?", re.IGNORECASE)
_TELEMETRY = re.compile(r"\b(iso|shutter|fnum|gps|latitude|framecnt|srtcnt)\b\W{0,3}[\d-]", re.IGNORECASE)


def read_cues(path: Path) -> Iterator[tuple[int, Utterance]]:
    """Each cue of an SRT or WebVTT file, with its line number."""
    lines = read_text(path).split("\n")
    timings = [number for number, line in enumerate(lines) if re.match(r"\s*\d.*-->", line)]
    if not timings:
        raise TimespotError(f"{path} holds no subtitles.")
    for first, following in zip(timings, [*timings[1:], len(lines)], strict=True):
        block = re.split(r"\n\s*\n", "\n".join(lines[first:following]))[0]  # what follows is a comment or a cue's name
        block = re.sub(r"<\d[\d:.]+>", "", block)  # the times of single words
        cues = pysubs2.SSAFile.from_string(block + "\n", path.suffix.lower()[1:])
        if len(cues) != 1:
            raise TimespotError(f"{path}, line {first + 1}: the times should look like 00:01:05,000 --> 00:01:08,000.")
        yield first + 1, Utterance(cues[0].start / 1000, cues[0].end / 1000, html.unescape(cues[0].plaintext))


def subtitles_beside(video: Path) -> Path | None:
    """The newest of walk.srt, walk.vtt and walk.mp4.srt; or else of those with a language, such as walk.en.srt."""
    found = []
    for path in video.parent.glob(f"{glob.escape(video.stem)}.*"):
        if is_named_for(path, video) and path.is_file():
            found.append((not _language(path, video), path.stat().st_mtime_ns, path))
    return max(found)[-1] if found else None


def is_named_for(path: Path, video: Path) -> bool:
    """Whether a file of this name, beside the video, counts as its subtitles."""
    if path.suffix.lower() not in SUFFIXES or not path.match(f"{glob.escape(video.stem)}.*"):
        return False
    language = _language(path, video)
    return not language or bool(_LANGUAGE.fullmatch(language))


def _language(path: Path, video: Path) -> str:
    return path.stem[len(video.stem) :].removeprefix(video.suffix).lstrip(".")


def as_speech(cues: Sequence[Utterance]) -> list[Utterance]:
    """Without the lines that rolling captions repeat. None of a drone's, which log its settings and its position."""
    if sum(len(_TELEMETRY.findall(cue.text)) > 1 for cue in cues) > len(cues) / 2:
        return []
    spoken, shown, until = [], list[str](), -1.0
    for start, end, text in (vars(cue).values() for cue in sorted(cues, key=lambda cue: cue.start)):
        lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
        rolls = start <= until + 0.05 and lines[:1] == shown[-1:] and (len(lines) > 1 or end - start < 0.05)
        if new := " ".join(lines[rolls:]):
            spoken.append(Utterance(max(0, start), max(0, start, end), new))
        shown, until = lines or shown, end
    return spoken
