"""Clips end to end as an editor sees them: files with timecode, in a sequence of one size and one rate."""

import logging
import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import PurePath
from urllib.parse import quote

from timespot.core.errors import TimespotError, UsageError
from timespot.core.spans import Span
from timespot.exporting.selections import UNFIT, Opener, Selection, one_line, timed
from timespot.media.decode.probe import Video, log_warnings
from timespot.media.metadata.timecode import NTSC, Timebase, timecode_of

log = logging.getLogger(__name__)

SEQUENCE_RATES = 24, 25, 30, 48, 50, 60
"""The frames a second for which timecode is defined, less any NTSC factor."""
SOUND_ONLY_BASE, SOUND_ONLY_SIZE = Timebase(Fraction(30)), (1280, 720)
"""Of a sequence that has no picture to take them from."""
TIME_TOLERANCE = 1e-3
"""Seconds by which a time may miss a frame's edge and still mean it. Results are rounded to milliseconds."""


@dataclass(frozen=True)
class Media:
    """One file. `start` is its first frame's timecode, in frames of `base` since midnight; zero if it has none."""

    video: Video
    base: Timebase
    start: int

    @property
    def name(self) -> str:
        """Its spaces stay as they are, since editors relink by name."""
        return re.sub(UNFIT, " ", self.video.path.name)

    @property
    def channels(self) -> int:
        return self.video.sound.channels

    def length(self, rate: Fraction) -> int:
        return max(1, math.ceil((self.video.duration - TIME_TOLERANCE) * rate))


@dataclass(frozen=True)
class Clip:
    selection: Selection
    span: Span
    media: Media

    @property
    def label(self) -> str:
        """The words for its marker, if it has any."""
        text = one_line(self.selection.text)
        return f"{text} (weak)" if text and self.is_weak else text

    @property
    def is_weak(self) -> bool:
        return self.selection.match is not None and not self.selection.match

    def frames(self, rate: Fraction) -> range:
        """Every frame on show during the span, counted at `rate` from the file's first. There is at least one."""
        length = self.media.length(rate)
        first = min(math.floor((self.span.start + TIME_TOLERANCE) * rate), length - 1)
        stop = min(math.ceil((self.span.end - TIME_TOLERANCE) * rate), length)
        return range(first, max(stop, first + 1))


@dataclass(frozen=True)
class EditSequence:
    """`base` and `size` are those of the footage with the most time on screen."""

    title: str
    clips: Sequence[Clip]
    base: Timebase
    size: tuple[int, int]

    @property
    def media(self) -> list[Media]:
        """Each file once, in the order of first use."""
        return list(dict.fromkeys(clip.media for clip in self.clips))


def as_sequence(selections: Sequence[Selection], title: str, opener: Opener) -> EditSequence:
    """The clips of a file that cannot be played are left out, with a warning."""
    playable = _playable(timed(selections), opener)
    videos = dict.fromkeys(video for _, _, video in playable)
    timecodes = {video: timecode_of(video) for video in videos if not video.only_sound}
    bases, sizes = defaultdict[Timebase, float](float), defaultdict[tuple[int, int], float](float)
    for _, span, video in playable:
        if not video.only_sound:
            bases[timecodes[video].base] += span.length
            sizes[video.width, video.height] += span.length
    base = _sequence_base(max(bases, key=bases.__getitem__, default=SOUND_ONLY_BASE))
    size = max(sizes, key=sizes.__getitem__, default=SOUND_ONLY_SIZE)
    timecodes |= {video: timecode_of(video, base) for video in videos if video.only_sound}
    media = {video: Media(video, code.base, code.start or 0) for video, code in timecodes.items()}
    clips = [Clip(selection, span, media[video]) for selection, span, video in playable]
    return EditSequence(one_line(title) or "timespot", clips, base, size)


def _playable(wanted: Sequence[tuple[Selection, Span]], opener: Opener) -> list[tuple[Selection, Span, Video]]:
    """Each with its span cut to its video."""
    if not all(selection.video for selection, _ in wanted):
        raise UsageError("Steps do not say which file they are in. Name it with video=.")
    playable, faults = [], Counter[str]()
    for selection, span in wanted:
        try:
            video = opener(selection.video)
            if span.start >= video.duration:
                raise TimespotError(f"{video.path} ends before the clip at {span.start:g} s.")
            playable.append((selection, Span(span.start, min(span.end, video.duration)), video))
        except TimespotError as error:
            faults[str(error)] += 1
    if not playable:
        raise TimespotError(f"There is nothing to export. {next(iter(faults))}")
    for fault, count in faults.items():
        log.warning("%s %s left out.", fault, f"Its {count} clips are" if count > 1 else "Its clip is")
    for video in dict.fromkeys(video for _, _, video in playable):
        log_warnings(video)
    return playable


def _sequence_base(base: Timebase) -> Timebase:
    """The footage's own if editors offer it; or else a multiple (25 for 5) or a fraction (59.94 for 119.88)."""
    multiples = [count for count in SEQUENCE_RATES if count % base.count == 0]
    fractions = [count for count in reversed(SEQUENCE_RATES) if base.count % count == 0]
    count = [*multiples, *fractions, 30][0]
    rate = count * (NTSC if base.is_ntsc else Fraction(1))
    return Timebase(rate, base.drop and Timebase(rate).can_drop)


def file_url(path: PurePath, host: str = "") -> str:
    """Of an absolute path. A Windows share names its own host."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:" if path.drive else "/")
    return f"file:{quoted}" if path.drive.startswith("\\\\") else f"file://{host}/{quoted.lstrip('/')}"
