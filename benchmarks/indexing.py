"""Indexing speed and memory, against decoding every frame and encoding one a second in fp32 transformers.

The inputs are made from CLIP, any real footage, with the ffmpeg program: a minute of it is scaled up, shaken like a
head camera and given grain, then repeated. They are kept in WORK.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import av
from huggingface_hub.constants import HF_HUB_CACHE

import timespot
from common import command, measured, seconds
from timespot.encoders.hub import model_folder
from timespot.encoders.spec import DEFAULT_ENCODER, encoder_spec
from timespot.encoders.video import row_pictures
from timespot.media.probe import inspect
from timespot.media.proxy import cheapest_source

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


def baseline(path, limit):
    """Seconds for the first `limit` seconds, loading the model apart."""
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(model_folder(DEFAULT_ENCODER), dtype=torch.float32)
    processor = transformers.AutoProcessor.from_pretrained(model_folder(DEFAULT_ENCODER))

    @torch.no_grad()
    def work():
        with av.open(str(path)) as container:
            container.streams.video[0].thread_type, batch, taken = "AUTO", [], 0
            for frame in container.decode(video=0):
                if frame.time >= taken:
                    batch.append(frame.to_image())
                    taken += 1
                if batch and (len(batch) == 8 or taken == limit):
                    model.get_image_features(**processor(images=batch, return_tensors="pt"))
                    batch = []
                if taken == limit:
                    return

    return seconds(work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--baseline-seconds", type=int, default=60, help="its rate is steady, so a part serves; 0 skips it"
    )
    parser.add_argument("--first-run", action="store_true", help="with an empty cache, so the towers are converted")
    arguments, spec = parser.parse_args(), encoder_spec(DEFAULT_ENCODER)
    for kind in arguments.kinds:
        path = make(arguments.clip, arguments.work, kind, arguments.minutes)
        length, part = timespot.probe(path).duration, arguments.baseline_seconds
        with tempfile.TemporaryDirectory() as scratch:
            empty = {"XDG_CACHE_HOME": f"{scratch}/cache", "HF_HUB_CACHE": HF_HUB_CACHE} if arguments.first_run else {}
            with mock.patch.dict(os.environ, empty):
                wall, memory = measured(command("index", path, "--library", f"{scratch}/library"))
        print(
            f"{kind}, {length:.0f} s: ours {length / wall:.1f}× real time, start-up included; {memory:.2f} GB",
            flush=True,
        )
        if part:
            pictures = row_pictures(cheapest_source(inspect(path), spec.side), spec, range(part))
            decoder, base = part / seconds(lambda: list(pictures)), part / baseline(path, part)  # noqa: B023 - called at once
            print(
                f"  baseline {base:.2f}× real time, ratio {length / wall / base:.2f}; our decoder {decoder:.1f}×",
                flush=True,
            )
