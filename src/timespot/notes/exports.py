"""What editors and transcribers export, as tables with the usual headings."""

import re
from pathlib import Path

from timespot.core.clock import is_timecode
from timespot.core.errors import TimespotError
from timespot.notes.elan import elan_layout
from timespot.notes.records import Cells, csv_cells, first_rows

_UNQUOTED = "start\tend\ttext\n", "Marker Name\tDescription\t"
"""How Whisper's and Premiere's tables begin. They and ELAN write a quotation mark as it was said or typed."""
_HEADLESS = {  # by how it begins, the headings that a list leaves out
    r"-?\d+[.,]\d{6}\t-?\d+[.,]\d{6}": "start (s),end (s),text",  # Audacity
    r"[^\t\n]*\t[\d:;]+\t(?:[VAD]|TC)\d*\t\w+\t": ",start (frames),,,text,length (frames),,,",  # Avid
}
_RESOLVE = re.compile(r"\|C:\w+ \|M:(.*)\|D:(\d{1,9})\s*$")
_MARKER = {"name": "marker", "marker name": "marker", "marker note": "note", "frame": ""}  # Resolve's is a thumbnail
_CLIP = dict.fromkeys(("clip name", "file name", "source file"), "video")


def usual_headings(headings: list[str]) -> list[str]:
    """A program's own headings in the usual words. An editor's "Name" is the marker's, and not a video's."""
    names = [heading.casefold() for heading in headings]
    if {"record in", "source in"} & set(names):
        is_source = "source in" in names and (_CLIP.keys() & names or "record in" not in names)
        side, words = ("source", _CLIP) if is_source else ("record", {})
        words, kept = words | _MARKER | {f"{side} in": "start", f"{side} out": "end"}, "notes?|comments?|description"
    elif {"start tc", "time format", "marker type"} & set(names) or names == ["#", "name", "start", "end", "length"]:
        words, kept = _MARKER, ".*"
    else:
        return headings
    return [words.get(name, name if re.fullmatch(kept, name) else "") for name in names]


def table_cells(text: str, path: Path, delimiter: str) -> Cells:
    """As `csv_cells`, but allowing for the programs that write no CSV."""
    try:
        return csv_cells(text, path, delimiter)
    except TimespotError:
        if not text.startswith(_UNQUOTED) and not elan_layout(first_rows(text, "\t")):
            raise
    return _tabbed(text)


def _tabbed(text: str) -> Cells:
    lines = enumerate(text.split("\n"), start=1)
    return [(number, [cell.strip() for cell in line.split("\t")]) for number, line in lines if line.strip()]


def headless_export(text: str, path: Path) -> Cells:
    """Empty unless the file is one of the lists that have no headings."""
    for start, headings in _HEADLESS.items():
        if re.match(start, text.lstrip("\n")):
            return [(0, headings.split(",")), *_tabbed(text)]
    is_edl = path.suffix.lower() == ".edl" or any(map(_record_in, text.split("\n", 10)[:10]))
    return _resolve_markers(text, path) if is_edl else []


def _record_in(line: str) -> str | None:
    """Where an EDL's event begins on the timeline."""
    fields = line.split()
    return fields[-2] if len(fields) >= 8 and fields[0].isdecimal() and all(map(is_timecode, fields[-4:])) else None


def _resolve_markers(text: str, path: Path) -> Cells:
    """After each event comes the marker's note, which may take several lines, and then its colour, name and length."""
    rows, start, comment, is_drop = [], None, list[str](), False
    for number, line in enumerate(text.split("\n"), start=1):
        before, bar, rest = line.partition("|C:")
        if line.startswith("FCM:"):
            is_drop = "NON" not in line
        elif event := _record_in(line):
            start, comment = f"{event[:-3]};{event[-2:]}" if is_drop else event, []
        elif start and (marker := _RESOLVE.match(bar + rest)):
            rows.append((number, [start, marker[2], marker[1].strip(), " ".join([*comment, before]).strip()]))
        else:
            comment += line.split()
    if not rows:
        raise TimespotError(f"{path} lists cuts and no markers. In Resolve, export 'Timeline Markers to EDL'.")
    return [(0, ["start", "length (frames)", "marker", "text"]), *rows]
