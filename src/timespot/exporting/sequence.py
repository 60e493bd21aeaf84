"""Clips end to end as an editor sees them: files with timecode, in a sequence of one size and one rate."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from timespot.core.spans import Span
from timespot.exporting.selections import Opener, Selection, with_files
from timespot.media.audio.layout import SoundFormat, sound_format
from timespot.media.decode.probe import Video
from timespot.media.metadata.timecode import NTSC, Timebase, Timecode, timecode_of

T = TypeVar("T", bound=Hashable)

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
    sound: SoundFormat

    def length(self, rate: Fraction) -> int:
        return max(1, math.ceil((self.video.duration - TIME_TOLERANCE) * rate))


@dataclass(frozen=True)
class Clip:
    selection: Selection
    span: Span
    media: Media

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
    playable = with_files(selections, opener)
    videos = dict.fromkeys(video for _, _, video in playable)
    timecodes = {video: timecode_of(video) for video in videos if not video.only_sound}
    seen = [(video, span.length) for _, span, video in playable if not video.only_sound]
    base, size = SOUND_ONLY_BASE, SOUND_ONLY_SIZE
    if seen:
        base = _sequence_base(_longest((timecodes[video].base, length) for video, length in seen))
        size = _longest(((video.width, video.height), length) for video, length in seen)
    media = {video: _media(video, timecodes.get(video) or timecode_of(video, base)) for video in videos}
    return EditSequence(title, [Clip(selection, span, media[video]) for selection, span, video in playable], base, size)


def _media(video: Video, timecode: Timecode) -> Media:
    return Media(video, timecode.base, timecode.start or 0, sound_format(video))


def _longest(uses: Iterable[tuple[T, float]]) -> T:
    totals: dict[T, float] = defaultdict(float)
    for value, seconds in uses:
        totals[value] += seconds
    return max(totals, key=totals.__getitem__)


def _sequence_base(base: Timebase) -> Timebase:
    """The footage's own if editors offer it; or else a multiple (25 for 5) or a fraction (59.94 for 119.88)."""
    multiples = [count for count in SEQUENCE_RATES if count % base.count == 0]
    fractions = [count for count in reversed(SEQUENCE_RATES) if base.count % count == 0]
    count = [*multiples, *fractions, 30][0]
    rate = count * (NTSC if base.is_ntsc else Fraction(1))
    return Timebase(rate, base.drop and Timebase(rate).can_drop)
