"""A decoded frame as a player shows it: scaled, upright, in standard dynamic range."""

import sys
import threading
from fractions import Fraction
from functools import lru_cache

import av
import av.filter
from av.filter.context import FilterContext

from timespot.core.errors import TimespotError
from timespot.media.decode.formats import needs_dolby_vision
from timespot.media.decode.probe import Video
from timespot.media.decode.source import Source
from timespot.media.decode.tone_map import HLG, PQ, hald_table

_BT709, _UNSPECIFIED, _BT2020, _BT2020_CONSTANT_LUMINANCE, _IPT_C2 = 1, 2, 9, 10, 15  # code points of ITU-T H.273
_KNOWN_MATRICES = frozenset({1, 4, 5, 6, 7, 9})  # those that swscale converts from
_TICK = Fraction(1, 1000)

Size = tuple[int, int]
"""Width and height."""


def even(width: float, height: float) -> Size:
    """A size that H.264 can hold."""
    return max(2, round(width) // 2 * 2), max(2, round(height) // 2 * 2)


def fit(video: Video, longest: int) -> Size:
    """The displayed size, shrunk until neither side exceeds `longest`, in even numbers."""
    scale = min(1.0, longest / max(video.width, video.height))
    return even(video.width * scale, video.height * scale)


def render(
    frame: av.VideoFrame, video: Video, size: Size, method: str = "bicubic", *, canvas: Size | None = None
) -> av.VideoFrame:
    """The frame at the displayed `size` in RGB; or, for an encoder, in limited-range BT.709 on a black `canvas`."""
    width, height = size[::-1] if video.transposed else size
    hdr = (frame.color_trc, frame.color_primaries != _BT709) if frame.color_trc in (PQ, HLG) else None
    frame.colorspace = _matrix(frame)
    filters = ["setparams=color_trc=unknown:color_primaries=unknown"]  # swscale refuses some, and needs neither
    filters += ["field=top"] * frame.interlaced_frame
    filters.append(f"scale={width}:{height}:flags={method}+accurate_rnd+full_chroma_int")
    if hdr:  # after scaling, where there are fewer pixels to map; haldclut needs packed RGB, and rising times
        filters += ["format=rgb48le", "setpts=N", "haldclut=clut=first", "scale=sws_dither=none"]
    filters += ["scale=out_color_matrix=bt709:out_range=tv", "format=yuv420p"] if canvas else ["format=rgb24"]
    filters += [*["transpose=cclock_flip"] * video.transposed, *video.flips, "setsar=1"]
    if canvas:
        filters.append(f"pad={canvas[0]}:{canvas[1]}:-1:-1")
    graph, inlet = _graph(threading.get_ident(), _layout(frame), tuple(filters), hdr)
    inlet.push(frame)
    return graph.vpull()


def _matrix(frame: av.VideoFrame) -> int:
    """Like a player, take a reserved or exotic one for none, and none for BT.709 in HD and BT.601 below."""
    if frame.format.is_rgb:
        return _UNSPECIFIED
    if frame.colorspace in _KNOWN_MATRICES:
        return frame.colorspace
    if frame.colorspace == _BT2020_CONSTANT_LUMINANCE or frame.color_trc in (PQ, HLG):
        return _BT2020
    return _BT709 if frame.width >= 1280 or frame.height > 576 else _UNSPECIFIED  # the sizes are mpv's


def check_colours(frame: av.VideoFrame, source: Source) -> None:
    """Refuse Dolby Vision that has no ordinary picture beneath, as in profile 5. It would come out green and purple."""
    metadata = bytes(frame.side_data.get("DOVI_METADATA") or b"")
    header = metadata[int.from_bytes(metadata[:8], sys.byteorder) :]  # FFmpeg's AVDOVIRpuDataHeader
    is_profile_5 = header and not header[4] and header[10]  # vdr_rpu_profile and bl_video_full_range_flag
    if is_profile_5 or frame.colorspace == _IPT_C2 or needs_dolby_vision(source.path, source.format):
        cause = f"{source.path} is Dolby Vision with no standard picture (profile 5 or its kin), so it cannot be shown."
        raise TimespotError(cause, "Convert it to HDR10 or SDR, as with FFmpeg's libplacebo filter.")


def _layout(frame: av.VideoFrame) -> str:
    return (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={_TICK}:pixel_aspect=1/1"
        f":colorspace={int(frame.colorspace)}:range={int(frame.color_range)}"
    )


@lru_cache(maxsize=16)
def _graph(
    thread: int, layout: str, filters: tuple[str, ...], hdr: tuple[int, bool] | None
) -> tuple[av.filter.Graph, FilterContext]:
    """A graph and its input, for one thread and kind of frame. `hdr` holds the arguments of `hald_table`."""
    graph = av.filter.Graph()
    inlet = graph.add("buffer", layout)
    nodes = [graph.add(name, options or None) for name, _, options in (text.partition("=") for text in filters)]
    graph.link_nodes(inlet, *nodes, graph.add("buffersink"))
    if hdr:
        table = av.VideoFrame.from_ndarray(hald_table(*hdr), "rgb48le")
        table.pts, table.time_base = 0, _TICK
        table_inlet = graph.add("buffer", _layout(table))
        table_inlet.link_to(nodes[filters.index("haldclut=clut=first")], 0, 1)
    graph.configure()
    if hdr:
        table_inlet.push(table)
        table_inlet.push(None)
    return graph, inlet
