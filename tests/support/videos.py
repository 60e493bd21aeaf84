"""Small videos with the quirks of real cameras, written with PyAV."""

from fractions import Fraction

import av
import numpy as np

from support.palette import COLOURS

RATE = 16000


def write_video(
    path, pictures, times=None, *, fps=5, codec="libx264", sound=None, options=None, tweak=None, muxer=None
):
    """`times` gives each picture's seconds, for a variable frame rate. `sound` is mono at RATE."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=muxer) as out:
        defaults = {"crf": "12", "preset": "veryfast"} if codec == "libx264" else {}
        stream = out.add_stream(codec, rate=fps, options=defaults | (options or {}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = "yuv420p"
        base = stream.codec_context.time_base = Fraction(1, 1000) if times else 1 / Fraction(fps)
        audio = out.add_stream("aac", rate=RATE, layout="mono") if sound is not None else None
        if tweak:
            tweak(out, stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(times[number] * 1000) if times else number, base
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
        if audio:
            frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            out.mux(audio.encode(frame) + audio.encode(None))
    return path


def flat(colour, width=64, height=48):
    return np.full((height, width, 3), colour, np.uint8)


def scenes_video(path, scenes, fps=5, **options):
    """One flat colour after another, from (name, seconds) pairs. Any other name is black."""
    pictures = [picture for name, seconds in scenes for picture in [flat(COLOURS.get(name, 0))] * round(seconds * fps)]
    return write_video(path, pictures, fps=fps, **options)


def numbered(count):
    """Pictures that show their own number as 18 black or white blocks."""
    bits = (np.arange(count)[:, None] >> np.arange(18) & 1).astype(np.uint8).reshape(count, 3, 6)
    return (255 * bits).repeat(8, 1).repeat(8, 2)[..., None].repeat(3, 3)


def number_of(picture):
    height, width = picture.shape[:2]
    blocks = picture[height // 6 :: height // 3, width // 12 :: width // 6, 1] > 128
    return int(blocks.ravel() @ (1 << np.arange(18)))


def frames_of(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
