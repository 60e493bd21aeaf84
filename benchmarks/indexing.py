"""Indexing speed and memory, against plain PyAV and transformers, and the release whose `src` RELEASE names.

The inputs are made from CLIP, any real footage, with the ffmpeg program: a minute of it is scaled up, shaken like a
head camera and given grain, then repeated. They are kept in WORK.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path
from unittest import mock

import av

import timespot
from common import command, measured, other_release, seconds
from footage_sets import print_table
from timespot.models.devices import cpu_has_bf16
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.models.hub import model_folder

MOVING = "crop=iw*0.8:ih*0.8:iw*0.1*(1+sin(t)):ih*0.1*(1+cos(1.7*t)),"
H264 = ["-c:v", "libx264", "-preset", "superfast", "-b:v", "10M", "-sc_threshold", "0"]
HEVC = ["-c:v", "libx265", "-preset", "ultrafast", "-b:v", "40M", "-x265-params", "log-level=none:keyint=30:scenecut=0"]
KINDS = {  # filters, size, seconds encoded, codec
    "moving": (MOVING, "1920:1080", 60, [*H264, "-g", "30"]),
    "long-gop": (MOVING, "1920:1080", 20, [*H264, "-g", "300"]),
    "static": ("fps=1/10,", "1920:1080", 20, [*H264, "-g", "30"]),
    "4k-hevc": (MOVING, "3840:2160", 4, HEVC),
    "4k-proxy": (MOVING, "3840:2160", 4, HEVC),
}
PROXY = ["-vf", "scale=768:432", "-c:v", "libx264", "-preset", "superfast", "-b:v", "2M", "-g", "30", "-f", "mp4"]


def make(clip, work, kind, minutes):
    filters, size, length, codec = KINDS[kind]
    piece, whole, ffmpeg = (
        work / f"{kind}.mp4",
        work / f"{kind}-{minutes:g}.mp4",
        ["ffmpeg", "-v", "error", "-stream_loop", "-1"],
    )
    work.mkdir(parents=True, exist_ok=True)
    if not piece.exists():
        chain = f"{filters}fps=30,scale={size}:flags=fast_bilinear,noise=c0s=4:c0f=t"
        subprocess.run([*ffmpeg, "-i", clip, "-an", "-vf", chain, "-t", str(length), *codec, piece], check=True)
    if not whole.exists():
        subprocess.run([*ffmpeg, "-i", piece, "-c", "copy", "-t", str(minutes * 60), whole], check=True)
    if kind == "4k-proxy" and not (proxy := whole.with_suffix(".LRV")).exists():
        subprocess.run([*ffmpeg, "-i", piece, "-t", str(length), *PROXY, "-y", work / "proxy.mp4"], check=True)
        repeat = ["-c", "copy", "-t", str(minutes * 60), "-f", "mp4"]
        subprocess.run([*ffmpeg, "-i", work / "proxy.mp4", *repeat, proxy], check=True)
    return whole


def baseline(path, limit, *, keyframes):
    """Seconds for the first `limit` seconds, loading the model apart, in bf16 where the processor has it.

    It encodes one frame a second, of all frames or of the keyframes alone.
    """
    import torch
    import transformers

    dtype = torch.bfloat16 if cpu_has_bf16() else torch.float32
    model = transformers.AutoModel.from_pretrained(model_folder(DEFAULT_ENCODER), dtype=dtype)
    processor = transformers.AutoProcessor.from_pretrained(model_folder(DEFAULT_ENCODER))

    @torch.no_grad()
    def work():
        with av.open(str(path)) as container:
            container.streams.video[0].thread_type, batch, taken = "AUTO", [], 0
            container.streams.video[0].codec_context.skip_frame = "NONKEY" if keyframes else "DEFAULT"
            for frame in takewhile(lambda frame: frame.time < limit, container.decode(video=0)):
                if frame.time >= taken - 0.01:
                    batch.append(frame.to_image())
                    taken = round(frame.time) + 1
                if len(batch) == 8:
                    model.get_image_features(**processor(images=batch, return_tensors="pt").to(dtype))
                    batch = []
            if batch:
                model.get_image_features(**processor(images=batch, return_tensors="pt").to(dtype))

    return seconds(work)


def indexed(path, *flags, **environment):
    """The wall seconds and peak gigabytes of `index` into a new library, start-up included."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, environment):
        return measured(command("index", path, "--library", scratch, *flags))


def measure(path, part):
    length, (wall, memory) = timespot.probe(path).duration, indexed(path, "--channels", "picture")
    quick, row = indexed(path, "--quick")[0], {}
    row["Both passes"], row["Memory"], row["Quick pass"] = (
        f"{length / wall:.1f}",
        f"{memory:.2f} GB",
        f"{length / quick:.0f}",
    )
    if release := other_release():
        theirs = indexed(path, PYTHONPATH=release)[0]
        row["Release"], row["Quick pass against it"] = f"{length / theirs:.1f}", f"{theirs / quick:.1f}×"
    for name, keyframes in {"Plain": False, "Plain, keyframes only": True}.items() if part else ():
        row[name] = f"{part / baseline(path, part, keyframes=keyframes):.1f}"
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=list(KINDS))
    parser.add_argument("--also", nargs="+", type=Path, default=[], help="videos to measure as they are")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--baseline-seconds", type=int, default=60, help="its rate is steady, so a part serves; 0 skips it"
    )
    arguments, table = parser.parse_args(), {}
    paths = {kind: make(arguments.clip, arguments.work, kind, arguments.minutes) for kind in arguments.kinds}
    for name, path in (paths | {path.stem: path for path in arguments.also}).items():
        table[name] = measure(path, arguments.baseline_seconds)
        print(name, table[name], file=sys.stderr, flush=True)
    print_table("Times real time", table)
