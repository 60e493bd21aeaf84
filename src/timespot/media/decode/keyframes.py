"""Which rows a quick pass takes: about one in four seconds, where a keyframe makes it cheap to decode."""

import math
from bisect import bisect_left

from timespot.core.rows import row_count
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_video

_USUAL = 4.0  # seconds between rows
_LONGEST = 6.0  # seconds to wait for a keyframe
_LONGEST_IF_COSTLY = 12.0  # the same where decoding the frames between would cost more than encoding a picture
_COSTLY = 8e6  # pixels a second, from which it does: a little over 640×360 at 30 frames


def quick_rows(video: Video, stride: float) -> list[int]:
    """Rising numbers of rows, so that the full pass can use the same pictures."""
    keyframes = list[float]()
    for segment in video.segments:
        with open_video(video.path, segment) as source:
            keyframes += [source.time(each) for each in source.packets() if each.is_keyframe and not each.is_discard]
    cheap = sorted({max(0, math.ceil(time / stride - 0.5)) for time in keyframes})  # the first middle after each
    is_costly = video.width * video.height * video.frame_rate > _COSTLY
    usual = max(1, round(_USUAL / stride))
    longest = max(usual, round((_LONGEST_IF_COSTLY if is_costly else _LONGEST) / stride))
    rows, count = [0], row_count(video.duration, stride)
    while True:
        following = next(iter(cheap[bisect_left(cheap, rows[-1] + usual) :][:1]), count + longest)
        if following > rows[-1] + longest:
            following = rows[-1] + (longest if is_costly else usual)
        if following >= count:
            return rows
        rows.append(following)
