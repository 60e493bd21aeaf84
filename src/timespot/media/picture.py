"""A decoded frame as a player shows it: scaled, upright, in standard dynamic range."""

import threading
from fractions import Fraction
from functools import lru_cache

import av
import av.filter

from timespot.media.probe import Video

_TONE_MAP = "out_transfer=bt709:out_primaries=bt709:intent=perceptual"


def fit(video: Video, longest: int) -> tuple[int, int]:
    """The displayed size, shrunk until neither side exceeds `longest`, in even numbers as H.264 needs."""
    scale = min(1.0, longest / max(video.width, video.height))
    return max(2, round(video.width * scale) // 2 * 2), max(2, round(video.height * scale) // 2 * 2)


def render(
    frame: av.VideoFrame, video: Video, size: tuple[int, int], pixel_format: str = "rgb24", method: str = "bicubic"
) -> av.VideoFrame:
    """The frame at the displayed `size` (width, height). YUV comes out as limited-range BT.709."""
    width, height = size[::-1] if video.transposed else size
    filters = [f"scale={width}:{height}:flags={method}+accurate_rnd+full_chroma_int"]
    if frame.interlaced_frame:
        filters.insert(0, "field=top")
    if video.hdr:  # after scaling, where there are fewer pixels to map
        filters += ["format=yuv420p10le", f"scale={_TONE_MAP}", "format=rgb24"]
    if pixel_format != "rgb24":
        filters.append("scale=out_color_matrix=bt709:out_range=tv")
    filters += [f"format={pixel_format}", *["transpose=cclock_flip"] * video.transposed, *video.flips]
    layout = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000:pixel_aspect=1/1"
        f":colorspace={int(frame.colorspace)}:range={int(frame.color_range)}"
    )
    graph = _graph(threading.get_ident(), layout, tuple(filters))
    graph.vpush(frame)
    rendered = graph.vpull()
    rendered.time_base = Fraction(1, 1000)
    return rendered


@lru_cache(maxsize=16)
def _graph(thread: int, layout: str, filters: tuple[str, ...]) -> av.filter.Graph:
    """One graph per thread and kind of input, kept because a tone map takes seconds to build."""
    graph = av.filter.Graph()
    nodes = [graph.add(name, options or None) for name, _, options in (text.partition("=") for text in filters)]
    graph.link_nodes(graph.add("buffer", layout), *nodes, graph.add("setsar", "1"), graph.add("buffersink")).configure()
    return graph
