"""Editors' lists of markers that have no headings: Resolve's EDL, Avid's text and Audacity's labels."""

import re
from pathlib import Path

from timespot.core.clock import is_timecode
from timespot.core.errors import TimespotError
from timespot.notes.records import seconds
from timespot.notes.written import Frames, WrittenNote, parse_notes

_AUDACITY = re.compile(r"-?\d+[.,]\d{6}\t-?\d+[.,]\d{6}(?:\t.*)?")
_AVID = re.compile(r"[^\t]*\t([\d:;]+)\t(?:[VAD]|TC)\d*\t\w+\t([^\t]*)(?:\t(\d{1,9}))?(?:\t.*)?")
"""The author, the timecode or frame, the track, the colour, the comment, and the length in frames."""
_RESOLVE = re.compile(r"\|C:\w+ \|M:(.*)\|D:(\d{1,9})\s*$")
_UNNAMED = re.compile(r"marker ?\d+", re.IGNORECASE)


def marker_text(name: str, comment: str) -> str:
    """Both, but for a name that the editor made up."""
    parts = ["" if _UNNAMED.fullmatch(name.strip()) else name.strip(), comment.strip()]
    return ": ".join(dict.fromkeys(filter(None, parts)))


def marker_notes(text: str, path: Path) -> list[WrittenNote]:
    """None unless the file is such a list."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if _AUDACITY.fullmatch(lines[0][1]):
        labels = [row for row in lines if not row[1].startswith("\\")]  # the others give a label's frequencies
        return parse_notes(labels, lambda line: _audacity(line, path), path)
    if _AVID.fullmatch(lines[0][1]):
        return parse_notes(lines, lambda line: _avid(line, path), path)
    if path.suffix.lower() == ".edl" or any(_record_in(line) for _, line in lines[:5]):
        return _resolve(lines, path)
    return []


def _audacity(text: str, path: Path) -> WrittenNote:
    if not (label := re.fullmatch(r"([^\t]+)\t([^\t]+)(?:\t(.*))?", text)):
        raise ValueError("a label should be a start, an end and a text, with tabs between.")
    return WrittenNote(path, label[3] or "", seconds(label[1]), seconds(label[2]))


def _avid(text: str, path: Path) -> WrittenNote:
    marker = _AVID.fullmatch(text)
    if not marker or not (is_timecode(marker[1]) or marker[1].isdecimal()):
        raise ValueError("a marker should be a name, a timecode, a track, a colour and a comment, with tabs between.")
    start = Frames(0, marker[1]) if is_timecode(marker[1]) else Frames(seconds(marker[1]))
    return WrittenNote(path, marker[2], start, Frames(start.number + int(marker[3] or 0), start.after))


def _record_in(line: str) -> str | None:
    """Where an EDL's event begins on the timeline."""
    fields = line.split()
    return fields[-2] if len(fields) >= 8 and fields[0].isdecimal() and all(map(is_timecode, fields[-4:])) else None


def _resolve(lines: list[tuple[int, str]], path: Path) -> list[WrittenNote]:
    """After each event comes the marker's note, which may take several lines, and then its colour, name and length."""
    notes, label, comment, is_drop = [], None, list[str](), False
    for number, line in lines:
        before, bar, rest = line.partition("|C:")
        if line.startswith("FCM:"):
            is_drop = "NON" not in line
        elif event := _record_in(line):
            label, comment = f"{event[:-3]};{event[-2:]}" if is_drop else event, []
        elif label and (marker := _RESOLVE.match(bar + rest)):
            text = marker_text(marker[1], " ".join([*comment, before]))
            notes.append(WrittenNote(path, text, Frames(0, label), Frames(int(marker[2]), label), number))
            label = None
        else:
            comment.append(line.strip())
    if not notes:
        raise TimespotError(f"{path} lists cuts and no markers. In Resolve, export 'Timeline Markers to EDL'.")
    return notes
