"""A transcript as subtitles or as plain text."""

import html
from collections.abc import Iterable
from pathlib import Path

import pysubs2

from timespot.common.errors import TimespotError, UsageError
from timespot.common.files import write_bytes
from timespot.timeline.words import Utterance


def check_transcript_name(path: Path) -> None:
    if path.suffix.lower() not in (".srt", ".vtt", ".txt"):
        raise UsageError(f"A transcript is written as .srt, .vtt or .txt, not as {path.name}.")


def write_transcript(utterances: Iterable[Utterance], path: Path) -> None:
    """In the format that the file's suffix names. It replaces no file, since that may hold someone's corrections."""
    check_transcript_name(path)
    content = formatted(utterances, path.suffix.lower()[1:]).encode()
    if path.is_file() and path.read_bytes() != content:
        raise TimespotError(f"{path} already exists, and may hold corrections. Delete it, or choose another name.")
    write_bytes(path, content)


def formatted(utterances: Iterable[Utterance], kind: str) -> str:
    """`kind` is "srt", "vtt" or "txt"."""
    subtitles = pysubs2.SSAFile()
    if kind == "txt":
        return "".join(f"{utterance.text}\n" for utterance in utterances)
    for start, end, text in (vars(utterance).values() for utterance in utterances):
        shown = html.escape(text, quote=False) if kind == "vtt" else text.replace("-->", "→")
        subtitles.append(pysubs2.SSAEvent(round(1000 * start), round(1000 * end), shown))
    return subtitles.to_string(kind, keep_ssa_tags=True)
