"""Which rows a quick pass takes: about one in eight seconds, where a keyframe makes it cheap to decode."""

import math
from bisect import bisect_left

from timespot.core.rows import ANCHORS_APART, row_count
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_video

_LONGEST = 12.0  # seconds between rows, however rare the keyframes are


def quick_rows(video: Video, stride: float) -> list[int]:
    """Rising numbers of rows, so that the full pass can use the same pictures."""
    keyframes = list[float]()
    for segment in video.segments:
        with open_video(video.path, segment) as source:
            keyframes += [source.time(each) for each in source.packets() if each.is_keyframe and not each.is_discard]
    cheap = sorted({max(0, math.ceil(time / stride - 0.5)) for time in keyframes})  # the first middle after each
    usual, longest = (max(1, round(seconds / stride)) for seconds in (ANCHORS_APART, _LONGEST))
    rows, count = [0], row_count(video.duration, stride)
    while True:
        following = next(iter(cheap[bisect_left(cheap, rows[-1] + usual) :][:1]), count + longest)
        if following > rows[-1] + longest:
            following = rows[-1] + usual
        if following >= count:
            return rows
        rows.append(following)
