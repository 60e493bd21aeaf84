"""ELAN's own .eaf file, and its delimited text with a row for each annotation or a column for each tier."""

import os
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from timespot.core.errors import TimespotError
from timespot.media.discovery.kinds import VIDEO_SUFFIXES
from timespot.notes.records import HEAD_ROWS, Cells, parse_rows, seconds
from timespot.notes.written import WrittenNote, check_count

_MEDIA = re.compile(r'"?#(.{1,999}) -- offset: (-?\d+)')
_CELLS = {"c": r"\d\d?:\d\d:\d\d[.,]\d{3}", "s": r"\d+[.,]\d{1,3}", "m": r"\d+", "f": r"\d\d(?:[:;]\d\d){3}"}
_HEADINGS = {"c": r".* - hh:mm:ss\.ms", "s": r".* - ss\.msec", "m": r".* - msec", "f": r".* - (?:hh:.*ff|pal.*|ntsc)"}
"""The forms of a time, by letter: a clock's, seconds, milliseconds and frames. A heading may be in any language."""
_TIMES = re.compile(r"(.{0,2}?)(cs?m?f?|sm?f?|mf?)\2(\2)?(?=.)")
"""In those letters: perhaps a tier and a participant; then the begin, the end and the duration, in the same forms."""
_DEEPEST = 50  # tiers that depend on one another


def elan_layout(rows: Cells) -> tuple[int, bool, re.Match[str]] | None:
    """Where the table begins, whether with headings, and where its times are. None if it may not be ELAN's."""
    table = [(n, cells) for n, (_, cells) in enumerate(rows[:HEAD_ROWS]) if not _MEDIA.match(cells[0])]
    for place, cells in table:
        if times := _times_in(cells, _HEADINGS):
            return place, True, times
    if not table or not _times_in(table[0][1], _CELLS) or Path(table[0][1][0]).suffix.lower() in VIDEO_SUFFIXES:
        return None
    times = max(filter(None, (_times_in(cells, _CELLS) for _, cells in table)), key=lambda each: each.end())
    signs = bool(times[3]) + (times[1] == "xx") + (times[2] != "m")  # a duration, a participant, and decimals
    is_unlike_others = table[0][0] or times[2][1:] or signs > 1 or "" in table[0][1][: len(times[1])]
    return (table[0][0], False, times) if is_unlike_others else None


def _times_in(cells: list[str], forms: dict[str, str]) -> re.Match[str] | None:
    letters = (next((k for k, form in forms.items() if re.fullmatch(form, c[:80].lower())), "x") for c in cells[:20])
    return _TIMES.match("".join(letters))


def elan_notes(rows: Cells, path: Path) -> list[WrittenNote]:
    """Lines about the media may come first, the master's at the top. An export of many files names each in its rows."""
    if not (layout := elan_layout(rows)):
        return []
    (place, has_headings, times), top = layout, rows[layout[0]][1]
    media = [found for _, cells in rows[:place] if (found := _MEDIA.match(cells[0]))]
    if media and int(media[0][2]):
        cause = f"{path}: its video has an offset in ELAN, and the export does not say whether its times include that."
        raise TimespotError(cause, "Import the .eaf file.")

    def notes(row: tuple[int, list[str]]) -> list[WrittenNote]:
        line, cells = row[0], row[1] + [""] * times.end()
        start, end = (_seconds(cells[len(times[1]) + n], times[2]) for n in (0, len(times[2])))
        if end < start:
            raise ValueError("it ends before it begins. Export both the begin time and the end time.")
        documents = [cell for cell in cells[times.end() :] if cell.lower().endswith(".eaf")]
        video = documents[0][:-4] if documents else media[0][1] if media else path
        tiers = top[times.end() :] if has_headings else cells[:1]
        values = (pair for pair in zip(tiers, cells[times.end() :], strict=False) if pair[1] not in ("", *documents))
        return [WrittenNote(video, _text(tier, value), start, end, line) for tier, value in values]

    body = [(row[0], row) for row in rows[place:] if not (has_headings and row[1] == top)]
    return [note for each in parse_rows(body, notes, path) for note in each]


def _seconds(cell: str, forms: str) -> float:
    return seconds(cell) / 1000 if forms[0] == "m" else seconds(cell.replace(",", "."))


def _text(tier: str, value: str) -> str:
    """A code such as 1 means nothing without its tier."""
    return value if any(map(str.isalpha, value)) else f"{tier}: {value}"


def eaf_notes(text: str, path: Path) -> list[WrittenNote]:
    """Annotations that divide up another, with no times of their own, are joined into one note."""
    if "<!DOCTYPE" in text:  # only there can entities be defined, which might expand without end
        raise TimespotError(f"{path} has a DOCTYPE, which ELAN never writes. Save it again from ELAN.")
    check_count(text.count("<ANNOTATION_VALUE"), path)
    try:
        return _annotations(ElementTree.fromstring(text.lstrip()), path)
    except (ElementTree.ParseError, KeyError, ValueError, OverflowError) as error:
        raise TimespotError(f"{path} is damaged, or is not an ELAN file ({error!s:.80}).") from error


def _annotations(root: ElementTree.Element, path: Path) -> list[WrittenNote]:
    linked = [each.attrib for each in root.iter("MEDIA_DESCRIPTOR")]
    media = min(linked, key=lambda each: not each.get("MIME_TYPE", "").startswith("video"), default={})
    url, relative = media.get("MEDIA_URL", ""), unquote(media.get("RELATIVE_MEDIA_URL", "").removeprefix("file:"))
    video = url if os.path.isfile(unquote(url.removeprefix("file://"))) else relative or url or path
    origin, spans, words = int(media.get("TIME_ORIGIN", 0)), _spans(root), defaultdict(list)
    parents = {each.get("ANNOTATION_ID"): each.get("ANNOTATION_REF") for each in root.iter("REF_ANNOTATION")}
    for tier in root.findall("TIER"):
        for annotation in tier.findall("ANNOTATION/*"):
            aligned = annotation.get("ANNOTATION_ID")
            for _ in range(_DEEPEST):
                aligned = parents.get(aligned, aligned)
            if value := annotation.findtext("ANNOTATION_VALUE", "").strip():
                start, end = ((time + origin) / 1000 for time in spans[aligned])
                words[tier.get("TIER_ID", ""), start, end].append(value)
    return [WrittenNote(video, _text(tier, " ".join(said)), start, end) for (tier, start, end), said in words.items()]


def _spans(root: ElementTree.Element) -> dict[str | None, tuple[int, int]]:
    """Milliseconds by id. Where a slot has no time, the nearest that has one on its tier stands in."""
    slots, spans = {each.get("TIME_SLOT_ID"): each.get("TIME_VALUE", "") for each in root.iter("TIME_SLOT")}, {}
    for aligned in (tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION") for tier in root.findall("TIER")):
        starts = _filled([slots[each.get("TIME_SLOT_REF1")] for each in aligned])
        ends = _filled([slots[each.get("TIME_SLOT_REF2")] for each in aligned[::-1]])[::-1]
        for each, start, end in zip(aligned, starts, ends, strict=True):
            spans[each.get("ANNOTATION_ID")] = int(start or 0), int(end or start or 0)
    return spans


def _filled(times: list[str]) -> list[str]:
    last = ""
    return [last := time or last for time in times]
