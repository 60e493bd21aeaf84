"""Notes to teach from: subtitles, tables, and every annotation format."""

from dataclasses import replace
from pathlib import Path

from timespot.common.errors import TimespotError
from timespot.datasets.formats import UnknownFormat, read_queries
from timespot.datasets.query import Query
from timespot.datasets.subtitles import SUFFIXES, read_cues
from timespot.datasets.tables import read_table


def read_notes(path: Path) -> list[Query]:
    suffix = path.suffix.lower()
    if suffix in SUFFIXES:
        return _subtitles(path)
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


def _subtitles(path: Path) -> list[Query]:
    """A cue says when something was said, not how long it lasted, so its middle is a timestamp.

    It is about the video with the file's name, less any language code: walk.en.srt goes with walk.mp4.
    """
    return [Query("", path.stem, cue.text, timestamp=(cue.start + cue.end) / 2, line=n) for n, cue in read_cues(path)]
