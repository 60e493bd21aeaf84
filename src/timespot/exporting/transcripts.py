"""A transcript as subtitles or as plain text."""

import html
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import pysubs2

from timespot.core.errors import UsageError
from timespot.core.files import write_bytes
from timespot.core.outputs import Output, has_content
from timespot.core.words import Utterance

log = logging.getLogger(__name__)


def transcript_output(path: Path, force: bool) -> Output:
    """One that is checked, and may be written."""
    if path.suffix.lower() not in (".srt", ".vtt", ".txt"):
        raise UsageError(f"A transcript is written as .srt, .vtt or .txt, not as {path.name}.")
    output = Output(path, "transcript", force)
    output.check()
    return output


def write_transcript(utterances: Sequence[Utterance], path: Path, force: bool = False) -> None:
    """In the format that the file's suffix names."""
    output = transcript_output(path, force)
    if not utterances and has_content(path):
        log.warning("There is no transcript to write, so %s is left as it was.", path)
        return
    with output.writing():
        write_bytes(path, formatted(utterances, path.suffix.lower()[1:]).encode())


def formatted(utterances: Iterable[Utterance], kind: str) -> str:
    """`kind` is "srt", "vtt" or "txt"."""
    subtitles = pysubs2.SSAFile()
    if kind == "txt":
        return "".join(f"{utterance.text}\n" for utterance in utterances)
    for start, end, text in (vars(utterance).values() for utterance in utterances):
        shown = html.escape(text, quote=False) if kind == "vtt" else text.replace("-->", "→")
        subtitles.append(pysubs2.SSAEvent(round(1000 * start), round(1000 * end), shown))
    return subtitles.to_string(kind, keep_ssa_tags=True)
