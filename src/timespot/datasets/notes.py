"""Notes to teach from: subtitles, tables, and every annotation format."""

import html
import re
from dataclasses import replace
from pathlib import Path

import pysubs2

from timespot.common.errors import TimespotError
from timespot.common.files import read_text
from timespot.datasets.formats import UnknownFormat, read_queries
from timespot.datasets.query import Query
from timespot.datasets.tables import read_table


def read_notes(path: Path) -> list[Query]:
    suffix = path.suffix.lower()
    if suffix in (".srt", ".vtt"):
        return _subtitles(path, suffix[1:])
    if suffix in (".xls", ".ods", ".numbers", ".doc", ".docx", ".pdf"):
        raise TimespotError(f"Save {path} as .xlsx or .csv; timespot does not read {suffix} files.")
    if suffix in (".xlsx", ".xlsm"):
        return read_table(path)
    try:
        queries = read_queries(path)
    except UnknownFormat:
        if suffix in (".json", ".jsonl"):
            raise
        return read_table(path)
    return [replace(query, id="", split=None, duration=None) for query in queries]


def _subtitles(path: Path, kind: str) -> list[Query]:
    """A cue says when something was said, not how long it lasted, so its middle is a timestamp.

    It is about the video with the file's name, less any language code: walk.en.srt goes with walk.mp4.
    """
    notes, lines = [], read_text(path).split("\n")
    timings = [number for number, line in enumerate(lines) if "-->" in line]
    for first, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        block = re.split(r"\n\s*\n", "\n".join(lines[first:following]))[0]  # what follows is a comment or a cue's name
        cues = pysubs2.SSAFile.from_string(block + "\n", kind)
        if len(cues) != 1:
            raise TimespotError(f"{path}, line {first + 1}: the times should look like 00:01:05,000 --> 00:01:08,000.")
        text = html.unescape(cues[0].plaintext)
        notes.append(Query("", path.stem, text, timestamp=(cues[0].start + cues[0].end) / 2000, line=first + 1))
    if not notes:
        raise TimespotError(f"{path} holds no subtitles.")
    return notes
