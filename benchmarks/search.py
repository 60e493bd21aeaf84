"""Search at 10, 100 and 1,000 hours, and a one-off search against a plain script.

The library is made of real vectors, perturbed and repeated: each hour is the video of FEATURES, in shuffled
five-minute pieces with noise added. So a sentence has as many near-equal answers as there are hours.
"""

import argparse
import json
import logging
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import timespot
from common import command, measured, read_lines, seconds
from timespot.channels.picture import PictureChannel
from timespot.common.progress import silent
from timespot.datasets.features import finished_videos, read_manifest, rows_of
from timespot.encoders.hub import model_folder
from timespot.grounders.base import logit
from timespot.grounders.zero_shot.method import zero_shot
from timespot.media.identity import Stamp
from timespot.store.folder import PICTURE, LibraryFolder
from timespot.timeline.rows import unit
from timespot.timeline.spans import iou

PLAIN = """
import sys, torch, transformers as hf
ids = hf.AutoTokenizer.from_pretrained(sys.argv[1])("a dog", padding="max_length", max_length=64, return_tensors="pt")
with torch.no_grad():
    hf.AutoModel.from_pretrained(sys.argv[1]).get_text_features(input_ids=ids.input_ids)
"""


def grow(library, features, hours):
    folder, manifest = LibraryFolder(library.path), read_manifest(features)
    folder.start(manifest["encoder"], manifest["stride"])
    real = np.resize(rows_of(features, finished_videos(features)[0]).astype("f"), (12, 300, 768))
    for hour in range(len(folder.catalogue.ready()), hours):
        rng = np.random.default_rng(hour)
        rows = rng.permutation(real).reshape(-1, 20, 768) + 0.008 * rng.standard_normal((180, 1, 768), "f")
        folder.tracks(PICTURE).write(f"hour{hour}", unit(rows.reshape(3600, 768)).astype(np.float16))
        folder.catalogue.record(f"/simulated/{hour}.mp4", f"hour{hour}", 3600, Stamp(0, 0), ready=True)


def exact_firsts(library, sentences):
    """Each sentence's first moment by the grounder on every video, in one pass; and one sentence's seconds on them.

    Preparing is not timed: an exact scan is taken to have every video prepared and in memory.
    """
    grounder, best, spent = zero_shot(library.encoder), [(-np.inf, None, None)] * len(sentences), 0
    folder, texts = LibraryFolder(library.path), grounder.text.embed(sentences)
    for entry in folder.catalogue.ready():
        video, start = grounder.prepare(folder.features(entry)), time.perf_counter()
        grounder.answer(video, texts[:1], 5)
        spent += time.perf_counter() - start
        for number, text in enumerate(texts):
            if grounder.fits(video, text).max() > best[number][0]:  # no moment fits better than its peak
                (answer,) = grounder.answer(video, [text], 1)
                found = logit(answer.scores)[0] + answer.searched.line, entry.path, answer.spans[0]
                best[number] = max(best[number], found, key=lambda first: first[0])
    return best, spent


def warm(path, sentences):
    """Run as a process of its own, so that its memory is a searcher's alone."""
    library, found = timespot.Library(path), []
    library.search("warming up")
    times = [seconds(lambda s=s: found.append(vars(library.search(s)[0]))) for s in sentences]
    (path / "warm.json").write_text(json.dumps([np.median(times), found]))


def at_scale(library, arguments, sentences, hours):
    grow(library, arguments.features, hours)
    building = seconds(lambda: PictureChannel(LibraryFolder(library.path)).after_indexing(silent, from_videos=False))
    _, memory = measured([sys.executable, *sys.argv, "--warm"])
    query, found = json.loads((library.path / "warm.json").read_text())
    best, exact = exact_firsts(library, sentences)
    same = np.mean(
        [m["video"] == v and iou((m["start"], m["end"]), s) > 0.9 for m, (_, v, s) in zip(found, best, strict=True)]
    )
    sizes = [
        sum(f.stat().st_size for f in (library.path / part).rglob("*.np*")) / hours / 1e6
        for part in ("features", "search")
    ]
    print(
        f"{hours} h: warm {query:.2f} s, exact {exact:.1f} s ({exact / query:.0f}×), same first {same:.0%}, "
        f"{memory:.1f} GB; added hours indexed in {building:.1f} s; {sizes[0]:.1f} + {sizes[1]:.2f} MB an hour",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path, help="what extract wrote for one long video")
    parser.add_argument("labels", type=Path, help="its sentences")
    parser.add_argument("work", type=Path, help="a new folder, with 7 GB free")
    parser.add_argument("--hours", type=int, nargs="*", default=[10, 100, 1000])
    parser.add_argument("--queries", type=int, default=40)
    parser.add_argument("--warm", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    logging.getLogger("timespot").setLevel(logging.ERROR)  # the simulated videos have no files
    sentences = [row["text"] for row in read_lines(arguments.labels)[: arguments.queries]]
    if arguments.warm:
        warm(arguments.work / "large", sentences)
        sys.exit()
    small = timespot.Library(arguments.work / "small")
    small.index(arguments.features)
    small.search("warming up")
    scripts = (
        command("search", "a dog", "--library", small.path),
        [sys.executable, "-c", PLAIN, model_folder(small.encoder)],
    )
    ours, plain = (seconds(lambda s=s: subprocess.run(s, check=True, capture_output=True), 3) for s in scripts)
    print(f"one-off search {ours:.1f} s, plain script {plain:.1f} s ({ours / plain:.2f})", flush=True)
    for hours in arguments.hours:
        at_scale(timespot.Library(arguments.work / "large"), arguments, sentences, hours)
