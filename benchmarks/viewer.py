"""Sixteen clients search through the viewer for a minute, while VIDEO is being indexed into the same library."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np

import timespot
from common import command, read_lines

ENDINGS = [f"{where} the {what}" for where in ("near", "on", "behind", "in") for what in ("left", "right", "middle")]
"""So that no sentence is asked twice, and no cache of their vectors helps."""


def client(address, sentences, until):
    times, errors = [], 0
    for sentence in sentences:
        if (start := time.monotonic()) > until:
            break
        try:
            body = json.dumps({"q": sentence}).encode()
            request = Request(address.replace("?", "api/search?"), body, {"Content-Type": "application/json"})
            urlopen(request, timeout=120).read()
            times.append(time.monotonic() - start)
        except OSError:
            errors += 1
    return times, errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path, help="what extract wrote, to fill the library")
    parser.add_argument("labels", type=Path, help="sentences to ask")
    parser.add_argument("video", type=Path, help="one that takes over a minute to index")
    parser.add_argument("--own", action="store_true", help="have the viewer index it, in place of timespot index")
    arguments = parser.parse_args()
    labels = dict.fromkeys(row["text"].rstrip(". ") for row in read_lines(arguments.labels))
    sentences = [f"{label} {ending}" for ending in ENDINGS for label in labels]
    with tempfile.TemporaryDirectory() as scratch:
        library, folder = timespot.Library(Path(scratch, "library")), Path(scratch, "videos")
        library.index(arguments.features)
        folder.mkdir()
        shutil.copy(arguments.video, folder)
        serve = command("serve", *[folder] * arguments.own, "--library", library.path, "--port", 0, "--no-browser")
        processes = [server := subprocess.Popen(serve, stdout=subprocess.PIPE, text=True)]
        if not arguments.own:
            processes.append(subprocess.Popen(command("index", folder, "--library", library.path)))
        try:
            address = server.stdout.readline().strip()
            client(address, ["warming up"], np.inf)
            until = time.monotonic() + 60
            with ThreadPoolExecutor(16) as pool:
                times, errors = zip(
                    *pool.map(lambda n: client(address, sentences[n::16], until), range(16)), strict=True
                )
            indexing = not any(Path(video.path).parent == folder for video in library.videos())
        finally:
            for process in processes:
                process.kill()
                process.wait()
    median, slow = np.percentile(np.concatenate(times), [50, 95])
    print(
        f"{sum(map(len, times))} searches, {sum(errors)} errors; median {median:.2f} s, p95 {slow:.2f} s; {indexing=}"
    )
