"""Warm search in simulated libraries: time, memory, and agreement with an exact scan.

It takes 9 GB of WORK and twenty minutes to make them. `--shapes 10000x3600` takes 20 GB more, since it repeats the
first 1,000 hours.
"""

import argparse
import json
import logging
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from footage_sets import FootageSet, print_table
from simulated import Mixer
from timespot.core.grounder import logit
from timespot.core.progress import silent
from timespot.core.spans import iou
from timespot.search import Searcher
from timespot.search.zero_shot.method import zero_shot
from timespot.store.folder import LibraryFolder

SETS = ["kitchen", "charades", "activities", "fixed", "objects", "reel"]
SEARCHER = """
import json, logging, resource, statistics, sys, time, timespot
logging.disable(logging.WARNING)  # the simulated videos have no files
library, times, firsts = timespot.Library(sys.argv[1]), [], []
sentences, options = json.load(sys.stdin)
for sentence in ["warming up", *sentences]:
    start = time.perf_counter()
    first = library.search(sentence, **options)[0]
    times.append(time.perf_counter() - start)
    firsts.append([first.video, first.start, first.end])
memory = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
print(json.dumps([statistics.median(times[1:]), memory, firsts[1:]]))
"""


def searched(path, sentences, **options):
    """The median seconds, peak bytes and first moments, of a process that does nothing else."""
    files = {file.stat().st_ino: file for file in path.rglob("*") if file.is_file()}
    for file in files.values():
        with file.open("rb") as stream:  # so that each finds the library in the system's cache, as far as it fits
            while stream.read(1 << 24):
                pass
    command, asked = [sys.executable, "-c", SEARCHER, path], json.dumps([sentences, options])
    return json.loads(subprocess.run(command, input=asked, text=True, stdout=-1, check=True).stdout)


def exact_firsts(folder, sentences):
    """Each sentence's first moment by the grounder on every video, and its seconds for one sentence.

    Reading and preparing are not timed: an exact scan is taken to have every video's keys in memory.
    """
    grounder, best, spent = zero_shot(folder.encoder), [(-np.inf, None, None)] * len(sentences), 0
    texts = grounder.text.embed(sentences)
    for entry in folder.catalogue.ready():
        video, start = grounder.prepare(folder.pictures.features(entry)), time.perf_counter()
        for number, text in enumerate(texts):
            if grounder.row_fits(video, text).max() > best[number][0]:
                (answer,) = grounder.ground(video, [text], 1)
                found = logit(answer.scores)[0], entry.path, answer.spans[0]
                best[number] = max(best[number], found, key=lambda first: first[0])
        spent += time.perf_counter() - start
    return best, spent / len(sentences)


def measure(path, sentences, *, exact):
    Searcher(folder := LibraryFolder(path)).prepare(silent)
    seconds, memory, _ = searched(path, sentences)
    picture, _, firsts = searched(path, sentences, channels="picture")
    row = {"All channels": f"{1000 * seconds:.0f} ms, {memory / 1e9:.2f} GB", "Picture": f"{1000 * picture:.0f} ms"}
    if exact:
        best, scan = exact_firsts(folder, sentences)
        same = [
            ours[0] == video and iou(ours[1:], span) > 0.9 for ours, (_, video, span) in zip(firsts, best, strict=True)
        ]
        row |= {"Exact scan": f"{1000 * scan:.0f} ms", "Same first": f"{np.mean(same):.0%}"}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder with a subfolder for each set")
    parser.add_argument("work", type=Path, help="where libraries are kept")
    parser.add_argument(
        "--shapes", nargs="+", default=["1000x10", "10x3600", "100x3600", "1000x3600"], metavar="VIDEOSxSECONDS"
    )
    parser.add_argument("--queries", type=int, default=100, help="the first so many of the reel's sentences")
    arguments, table = parser.parse_args(), {}
    logging.disable(logging.WARNING)
    sets = [FootageSet(arguments.sets / name, arguments.work) for name in SETS]
    mixer, sentences = Mixer(sets), list(dict.fromkeys(row["text"] for row in sets[-1].labels))[: arguments.queries]
    for shape in arguments.shapes:
        (videos, seconds), path = map(int, shape.split("x")), arguments.work / "simulated" / shape
        mixer.grow(path, videos, seconds)
        table[shape] = measure(path, sentences, exact=videos <= Mixer.DISTINCT)
        print(shape, table[shape], file=sys.stderr, flush=True)
    print_table("Videos × seconds", table)
