"""A sequence as a CMX 3600 edit decision list.

OpenTimelineIO's adapter lays out the events, reels and comments. It writes no sound and no FCM line, and takes all
29.97 footage for drop-frame, so the channels and the timecodes of each event are filled in here.
"""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from timespot.exporting.otio import timeline, timeline_item, write_with
from timespot.exporting.sequence import Clip, EditSequence, Media
from timespot.exporting.text import one_line
from timespot.media.metadata.timecode import Timebase

log = logging.getLogger(__name__)

MAX_EVENTS, MAX_TITLE, REEL_LENGTH = 999, 70, 8
"""The format's limits; the last two in characters."""

_RESERVED_REELS = frozenset({"AUX", "AX", "BARS", "BL", "BLACK", "BLK"})
_EVENT = re.compile(r"^(\d{3,}  \S+ +)V +C +\S+ \S+ \S+ \S+$", re.MULTILINE)
_END_OF_DAY = "24:00:00"


@dataclass(frozen=True)
class Event:
    """`source` is in frames of `base` since midnight, and `record` is where it starts in the sequence."""

    clip: Clip
    base: Timebase
    source: range
    record: int


def as_edl(sequence: EditSequence) -> str:
    rate, reels = sequence.base.rate, reel_names(sequence.media)
    events = list(_events(sequence))
    _warn_of_limits(sequence, len(events))
    items = [timeline_item(event.clip, rate, with_timecode=False) for event in events]
    for event, item in zip(events, items, strict=True):
        comments = [f"COMMENT: {marker.name}" for marker in item.markers]
        item.metadata["cmx_3600"] = {"reel": reels[event.clip.media], "comments": comments}
        item.markers.clear()  # they would be written with the adapter's timecodes
    items[0].metadata["cmx_3600"]["comments"].append(f"FRAME RATE: {float(rate):.5g}")  # readers ask for it
    edit = timeline(sequence, items, [])
    edit.name = edit.name[:MAX_TITLE]
    title, _, body = write_with("cmx_3600", edit, rate=float(rate)).partition("\n")
    lines = _event_lines(events, sequence.base)
    body = _EVENT.sub(lambda found: next(lines).format(found[1]), body)
    return f"{title}\n{_mode(sequence.base)}\n{body}".replace("\n", "\r\n")


def reel_names(files: Sequence[Media]) -> dict[Media, str]:
    """The start of each file's name in capitals, digits and underscores, numbered where that is taken."""
    names, taken = {}, set(_RESERVED_REELS)
    for media in files:
        plain = unicodedata.normalize("NFKD", one_line(media.video.path.stem)).upper().replace(" ", "_")
        stem = re.sub("[^A-Z0-9_]", "", plain).strip("_")[:REEL_LENGTH] or "REEL"
        name, suffixes = stem, (f"_{number}" for number in count(2))
        while name in taken:
            suffix = next(suffixes)
            name = stem[: REEL_LENGTH - len(suffix)] + suffix
        names[media] = name
        taken.add(name)
    return names


def _events(sequence: EditSequence) -> Iterator[Event]:
    """One for each clip; two for a clip that passes midnight, since readers refuse an end before the start."""
    record = 0
    for clip in sequence.clips:
        base = Timebase(sequence.base.rate, clip.media.base.drop and sequence.base.can_drop)
        first, left = _source_start(clip, base), len(clip.frames(base.rate))
        while left:
            length = min(left, base.day - first)
            yield Event(clip, base, range(first, first + length), record)
            first, left, record = 0, left - length, record + length


def _source_start(clip: Clip, base: Timebase) -> int:
    """The camera's hours, minutes and seconds, with the frames counted at the list's rate."""
    own = clip.media.base
    into = clip.frames(base.rate).start / base.rate * own.rate  # in the camera's frames, perhaps part of one
    label = own.label(clip.media.start + int(into))
    frames = int((int(label[9:]) + into % 1) * base.count / own.count)
    if base.drop and label[6:8] == "00" and label[4] != "0":
        frames = max(frames, base.count // 15)  # the labels before are skipped
    return base.frame(f"{label[:8]}:{frames}")


def _event_lines(events: Sequence[Event], record_base: Timebase) -> Iterator[str]:
    """Each with {} for its number and reel. An FCM line comes before any whose source counts in another way."""
    previous = record_base
    for event in events:
        source_out = event.base.label(event.source.stop)
        if event.source.stop == event.base.day:
            source_out = _END_OF_DAY + source_out[len(_END_OF_DAY) :]
        record = (record_base.label(frame) for frame in (event.record, event.record + len(event.source)))
        times = " ".join([event.base.label(event.source.start), source_out, *record])
        change = f"{_mode(event.base)}\n" if event.base != previous else ""
        yield f"{change}{{}}{_channels(event.clip.media):5} C        {times}"
        previous = event.base


def _mode(base: Timebase) -> str:
    return "FCM: DROP FRAME" if base.drop else "FCM: NON-DROP FRAME"


def _channels(media: Media) -> str:
    if media.video.only_sound:
        return "A" if media.sound.channels == 1 else "AA"
    return {0: "V", 1: "B"}.get(media.sound.channels, "AA/V")


def _warn_of_limits(sequence: EditSequence, events: int) -> None:
    if len(rates := {media.base.rate for media in sequence.media}) > 1:
        log.warning(
            "An EDL has one frame rate, here %.5g, but these files have %d. Use .xml or .otio to keep each one's own.",
            sequence.base.rate,
            len(rates),
        )
    if events > MAX_EVENTS:
        log.warning("This EDL has %d events, and some editors stop at %d. Use .xml or .otio.", events, MAX_EVENTS)
