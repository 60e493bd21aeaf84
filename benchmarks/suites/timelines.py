"""Do exported timelines show the frames that were asked for, when other programs play them?

The ffmpeg program writes videos whose frames show their numbers. Each timeline is read back by OpenTimelineIO's
adapter, since neither player reads these formats. Its source timecodes, less the start that ffprobe reports, are then
played by ffmpeg (seeking by time) and by MLT's melt (by frame, in a sequence at the timeline's rate).
"""

import json
import math
import shutil
import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import opentimelineio as otio

from harness.bench import Lacking, table
from timespot import export
from timespot.core.spans import Moment

CAMERAS = {
    "23.976": (Fraction(24000, 1001), "01:00:00:00"),
    "29.97 drop-frame": (Fraction(30000, 1001), "09:59:30;00"),
    "29.97 non-drop": (Fraction(30000, 1001), "19:26:48:04"),
    "25, past midnight": (Fraction(25), "23:45:00:00"),
}
FORMATS = "otio", "edl", "xml"
BITS, CELL = (3, 6), 16
"""Rows and columns of the blocks that show a frame's number, and the side of one in pixels."""
WIDTH, HEIGHT = BITS[1] * CELL, BITS[0] * CELL
CLIPS, SECONDS = 12, 30 * 60


def run(*command, stdin=None):
    return subprocess.run(list(map(str, command)), input=stdin, capture_output=True, check=True).stdout


def write_numbered(path, rate, timecode, seconds):
    bits = np.arange(round(seconds * rate))[:, None] >> np.arange(math.prod(BITS)) & 1
    source = f"-f rawvideo -pix_fmt gray -s {BITS[1]}x{BITS[0]} -r {rate} -i -"
    coding = f"-vf scale={WIDTH}:{HEIGHT}:flags=neighbor -pix_fmt yuv420p -preset ultrafast -bf 2 -g 48"
    run("ffmpeg", *source.split(), *coding.split(), "-timecode", timecode, path, stdin=np.uint8(255 * bits).tobytes())
    return path


def pictures(path, start=0.0, count=None):
    """Grey frames from ffmpeg, the first of which begins at or after `start`."""
    limit = ["-frames:v", count] if count else []
    output = f"-vsync passthrough -s {WIDTH}x{HEIGHT} -f rawvideo -pix_fmt gray -".split()
    raw = run("ffmpeg", "-ss", f"{max(0, start):.6f}", "-i", path, *limit, *output)
    return np.frombuffer(raw, np.uint8).reshape(-1, HEIGHT, WIDTH)


def numbers(frames):
    bits = frames[:, CELL // 2 :: CELL, CELL // 2 :: CELL].reshape(len(frames), -1) > 128
    return (bits @ (1 << np.arange(bits.shape[1]))).tolist()


def read_back(timeline, rate):
    """Each clip of the picture track as its file, its start in seconds from the first frame, and its length."""
    options = {"rate": float(rate)} if timeline.suffix == ".edl" else {}
    clips = []
    for clip in otio.adapters.read_from_file(str(timeline), **options).video_tracks()[0].find_clips():
        path = unquote(urlparse(clip.media_reference.target_url).path)
        entries = "stream=r_frame_rate:stream_tags=timecode"
        probed = json.loads(run("ffprobe", "-select_streams", "v", "-show_entries", entries, "-of", "json", path))
        stream, start = probed["streams"][0], clip.source_range.start_time
        label = stream.get("tags", {}).get("timecode", "00:00:00:00")
        own = otio.opentime.RationalTime.nearest_smpte_timecode_rate(float(Fraction(stream["r_frame_rate"])))
        seconds = start.to_seconds() - otio.opentime.from_timecode(label, own).to_seconds()
        clips.append((path, round(seconds, 6) % (24 * 3600), clip.duration().to_seconds()))
    return clips


def with_ffmpeg(clips, rate):
    cuts = (pictures(path, start - 0.25 / rate, round(length * rate)) for path, start, length in clips)
    return [number for frames in cuts for number in numbers(frames)]


def with_melt(clips, rate, folder):
    profile, out = folder / "profile", folder / "melt.mkv"
    shape = f"width={WIDTH} height={HEIGHT} progressive=1 sample_aspect_num=1 sample_aspect_den=1"
    shape += f" display_aspect_num={WIDTH} display_aspect_den={HEIGHT} colorspace=601 description=numbered"
    profile.write_text(f"frame_rate_num={rate.numerator} frame_rate_den={rate.denominator} {shape} ".replace(" ", "\n"))
    playlist = []
    for path, start, length in clips:
        playlist += [path, f"in={round(start * rate)}", f"out={round((start + length) * rate) - 1}"]
    run("melt", "-profile", profile, *playlist, "-consumer", f"avformat:{out}", "vcodec=ffv1", "an=1", "real_time=0")
    return numbers(pictures(out))


def agreement(found, wanted):
    right = sum(a == b for a, b in zip(found, wanted, strict=False))
    return f"{right} of {len(wanted)}" + (f" ({len(found)} played)" if len(found) != len(wanted) else "")


def played(path, rate, folder):
    """The moments reach from the first frame to the last; the one in the middle holds any midnight."""
    rng = np.random.default_rng(0)
    starts = [0, SECONDS / 2 - 1, SECONDS - 2.5, *rng.uniform(0, SECONDS - 3, CLIPS - 3).round(2)]
    moments = [Moment(str(path), float(start), float(start) + 2, 1.0, True) for start in starts]
    wanted, cells = [], {}
    for moment in moments:  # a time within a millisecond of a frame's edge means that edge
        wanted += range(math.floor((moment.start + 1e-3) * rate), math.ceil((moment.end - 1e-3) * rate))
    for kind in FORMATS:
        clips = read_back(export(moments, folder / f"out.{kind}"), rate)
        frames = with_ffmpeg(clips, rate), with_melt(clips, rate, folder)
        cells[f"`.{kind}`"] = "; ".join(agreement(each, wanted) for each in frames)
    return cells


@table("Right frames, in ffmpeg; in melt")
def timelines(bench):
    if not shutil.which("melt"):
        raise Lacking("it needs MLT's melt")
    with tempfile.TemporaryDirectory() as temporary:
        folder, rows = Path(temporary), {}
        for number, (name, (rate, timecode)) in enumerate(CAMERAS.items()):
            path = write_numbered(folder / f"camera{number}.mov", rate, timecode, SECONDS)
            rows[f"{name}, from {timecode}"] = played(path, rate, folder)
        return rows
