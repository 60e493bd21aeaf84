"""CPU seconds for three thumbnails at once, as the viewer asks for them, of one film in SDR, HLG and PQ.

Each measurement is a new process, so whatever is set up on first use counts.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import thumbnail

KINDS = {
    "SDR, 8-bit": ("yuv420p", "bt709", "bt709", "bt709"),
    "HLG, 10-bit": ("yuv420p10le", "arib-std-b67", "bt2020", "bt2020nc"),
    "PQ, 10-bit": ("yuv420p10le", "smpte2084", "bt2020", "bt2020nc"),
}


def write_film(path, size, pixels, transfer, primaries, matrix):
    source = ["-f", "lavfi", "-i", f"testsrc2=size={size}:rate=30:duration=3", "-pix_fmt", pixels]
    colour = ["-color_trc", transfer, "-color_primaries", primaries, "-colorspace", matrix]
    codec = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=30:log-level=none"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *source, *colour, *codec, path], check=True)


def thumbnails(path):
    video, start = inspect(path), time.process_time()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda at: thumbnail(video, at, 400), (0.1, 1.1, 2.1)))
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--one", type=Path, help="measure this file, in this process")
    arguments = parser.parse_args()
    if arguments.one:
        print(thumbnails(arguments.one))
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        for name, tags in KINDS.items():
            write_film(film := Path(folder, "film.mp4"), arguments.size, *tags)
            runs = (
                subprocess.check_output([sys.executable, __file__, "--one", film]) for _ in range(arguments.repeats)
            )
            print(f"{name}: {statistics.median(map(float, runs)):.3f} s", flush=True)
