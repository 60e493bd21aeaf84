"""A sequence as a CMX 3600 edit decision list.

It is written here because OpenTimelineIO's adapter gives no sound and no FCM line, and takes all 29.97 footage for
drop-frame, which puts a camera that drops none out by 3.6 s an hour.
"""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

from timespot.exporting.sequence import Clip, EditSequence
from timespot.media.metadata.timecode import Timebase

log = logging.getLogger(__name__)

MAX_EVENTS, MAX_TITLE, REEL_LENGTH = 999, 70, 8
"""The format's limits; the last two in characters."""

_RESERVED_REELS = frozenset({"AUX", "AX", "BARS", "BL", "BLACK", "BLK"})
_MODES = {True: "FCM: DROP FRAME", False: "FCM: NON-DROP FRAME"}
_PICTURE_CODES, _SOUND_CODES = ("V", "B", "AA/V"), ("A", "A", "AA")  # with no, one or more channels of sound


def as_edl(sequence: EditSequence) -> str:
    reels, events = _reel_names(dict.fromkeys(clip.video.path for clip in sequence.clips)), list(_events(sequence))
    if len(rates := {clip.base.rate for clip in sequence.clips}) > 1:
        message = "An EDL has one frame rate, here %.5g, but these files have %d. Use .xml or .otio to keep theirs."
        log.warning(message, sequence.base.rate, len(rates))
    if len(events) > MAX_EVENTS:
        log.warning("This EDL has %d events; some editors stop at %d. Use .xml or .otio.", len(events), MAX_EVENTS)
    lines, previous, record = [f"TITLE: {sequence.title[:MAX_TITLE]}", _MODES[sequence.base.drop], ""], sequence.base, 0
    for number, (clip, base, source) in enumerate(events, start=1):
        if base != previous:
            lines.append(_MODES[base.drop])
        source_out = "24" + base.label(0)[2:] if source.stop == base.day else base.label(source.stop)
        times = base.label(source.start), source_out, *map(sequence.base.label, (record, record + len(source)))
        channels = (_SOUND_CODES if clip.video.only_sound else _PICTURE_CODES)[min(clip.video.sound.channels, 2)]
        lines.append(f"{number:03}  {reels[clip.video.path]:8} {channels:5} C        {' '.join(times)}")
        lines += [f"* FROM CLIP NAME:  {clip.name}", f"* FROM CLIP: {clip.video.path.as_uri()}"]
        if clip.label:
            lines.append(f"* COMMENT: {clip.label}")
        if number == 1:
            lines.append(f"* FRAME RATE: {float(base.rate):.5g}")  # readers ask for it
        previous, record = base, record + len(source)
    return "\r\n".join(lines) + "\r\n"


def _reel_names(files: Iterable[Path]) -> dict[Path, str]:
    """The start of each file's name in capitals, digits and underscores, numbered where that is taken."""
    names, taken = {}, set(_RESERVED_REELS)
    for path in files:
        plain = unicodedata.normalize("NFKD", path.stem).upper().replace(" ", "_")
        stem = re.sub("[^A-Z0-9_]", "", plain).strip("_")[:REEL_LENGTH] or "REEL"
        numbered = (f"{stem[: REEL_LENGTH - 1 - len(str(number))]}_{number}" for number in count(2))
        names[path] = next(name for name in chain([stem], numbered) if name not in taken)
        taken.add(names[path])
    return names


def _events(sequence: EditSequence) -> Iterator[tuple[Clip, Timebase, range]]:
    """Each clip's frames since midnight. Readers refuse an end before the start, so midnight splits a clip."""
    for clip in sequence.clips:
        base = Timebase(sequence.base.rate, clip.base.drop and sequence.base.can_drop)
        first, left = _source_start(clip, base), len(clip.frames(base.rate))
        while left:
            length = min(left, base.day - first)
            yield clip, base, range(first, first + length)
            first, left = 0, left - length


def _source_start(clip: Clip, base: Timebase) -> int:
    """The camera's hours, minutes and seconds, with the frames counted at the list's rate."""
    own = clip.base
    into = clip.frames(base.rate).start / base.rate * own.rate  # in the camera's frames, perhaps part of one
    label = own.label(clip.start + int(into))
    frames = int((int(label[9:]) + into % 1) * base.count / own.count)
    if base.drop and label[6:8] == "00" and label[4] != "0":
        frames = max(frames, base.count // 15)  # the labels before are skipped
    return base.frame(f"{label[:8]}:{frames}")
