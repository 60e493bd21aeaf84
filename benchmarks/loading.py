"""Whether training at the papers' scale waits for its data, and how much memory it takes. Linux only.

Random features with each data set's size and layout are written to WORK, one set at a time, and deleted afterwards.
The largest needs 50 GB. Each is trained on with its recipe's full network for a few steps, from a cold disk and under
a limit on memory. Then batches alone are taken from the loop's loader as fast as it gives them, with each number of
workers: first from a cold disk, then from a warm one. The disk gets warm only if the --share fits in memory.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import psutil
from transformers import AutoConfig, AutoModel, AutoTokenizer

import timespot
from timespot.research.training import loop

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import layouts
from support.layouts import OMNIVORE_STRIDE, Size

BERT = "google-bert/bert-base-uncased"
COLD_BATCHES, WARM_BATCHES, ROUNDS = 10, 60, 5


class DataSet(NamedTuple):
    write: Callable
    size: Size
    """About that of the real training set."""
    recipe: str
    annotations: list[str]
    features: str
    stride: float = OMNIVORE_STRIDE
    text: str | None = None
    """Stored text features, if the set has any that can be read."""


SETS = {
    "mad": DataSet(
        layouts.write_mad,
        Size((488, 1, 1), 6600, 574),
        "cone-mad",
        ["MAD_train.json", "MAD_val.json"],
        layouts.MAD_VIDEO,
        stride=0.2,
        text=layouts.MAD_TEXT,
    ),
    "nlq-omnivore": DataSet(
        partial(layouts.write_ego4d, around=600),
        Size((1271, 1, 1), 480, 11),
        "cone-ego4d",
        ["annotations/nlq_train.json", "annotations/nlq_val.json"],
        "omnivore_video_swinl",
    ),
    "nlq-egovlp": DataSet(
        layouts.write_cone,
        Size((1271, 1, 1), 480, 11),
        "cone-ego4d",
        ["data/ego4d_data/train_v1.jsonl", "data/ego4d_data/val.jsonl"],
        layouts.CONE_VIDEO,
        text=layouts.CONE_TEXT,
    ),
    "narrations": DataSet(
        layouts.write_climer_ego4d,
        Size((462, 1, 1), 1800, 426),
        "climer-ego4d",
        ["ego4d_train.csv", "ego4d_val.csv"],
        "features",
    ),
}


class Enough(Exception):
    pass


def shallow_bert(folder):
    """BERT's tokens and width without its layers. The whole model would take an hour here, before the first step."""
    AutoModel.from_config(AutoConfig.from_pretrained(BERT, num_hidden_layers=0)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(BERT).save_pretrained(folder)
    return str(folder)


def files_in_use(folder):
    """The features, and the working copies, which have no names."""
    copies = (path for path in Path("/proc/self/fd").iterdir() if str(folder.resolve()) in os.path.realpath(path))
    return [path for path in (*folder.rglob("*"), *copies) if path.is_file()]


def empty_page_cache(folder):
    for path in files_in_use(folder):
        with suppress(OSError), path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def fill_page_cache(folder):
    for path in files_in_use(folder):
        with suppress(OSError), path.open("rb") as file:
            while file.read(1 << 24):
                pass


def per_second(batches):
    began = time.perf_counter()
    return sum(1 for _ in batches) / (time.perf_counter() - began)


def gigabytes():
    return psutil.Process().memory_info().rss / 1e9


def measure(name, folder, steps, limit, counts):
    *_, recipe, annotations, features, stride, text = SETS[name]
    sentences = f"stored:{folder / text}" if text else shallow_bert(folder / "bert")
    resource.setrlimit(resource.RLIMIT_DATA, (int(limit * 1e9),) * 2)
    began, prefetched = time.perf_counter(), loop.prefetched

    def observed(draw, plans, workers):
        """Stands between the training loop and its batches."""
        print(f"  first step after {time.perf_counter() - began:.0f} s", flush=True)
        empty_page_cache(folder)
        waits, takes, endless = [], [], cycle(plans)
        with closing(prefetched(draw, endless, workers)) as batches:
            for _ in range(steps and steps + 1):
                start = time.perf_counter()
                batch = next(batches)
                waits.append(time.perf_counter() - start)
                yield batch
                takes.append(time.perf_counter() - start - waits[-1])
        if steps:
            print(f"  a step {np.median(takes[1:]):.2f} s, after waiting {1e3 * np.mean(waits[1:]):.2f} ms", flush=True)

        def rate(count, batches):
            return per_second(prefetched(draw, islice(endless, batches), count))

        cold = {}
        for count in counts:
            empty_page_cache(folder)
            cold[count] = rate(count, COLD_BATCHES)
        fill_page_cache(folder)
        early = gigabytes()
        warm = np.array([[rate(count, WARM_BATCHES) for count in counts] for _ in range(ROUNDS)])
        for count, rates in zip(counts, warm.T, strict=True):
            spread = f"{np.median(rates):.0f} warm ({rates.min():.0f} to {rates.max():.0f})"
            print(f"  {count} workers, batches a second: {cold[count]:.0f} cold, {spread}")
        print(
            f"  memory {early:.2f} GB before {warm.size * WARM_BATCHES} warm batches, {gigabytes():.2f} GB after, "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB at its peak",
            flush=True,
        )
        raise Enough

    files = [folder / path for path in annotations], folder / features, folder / "model"
    with patch.object(loop, "prefetched", observed), suppress(Enough):
        timespot.train(recipe, *files, stride=stride, settings={"sentences": sentences})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--share", type=float, default=1, help="of the training videos")
    parser.add_argument("--steps", type=int, default=3, help="of training; 0 times only the loader")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--memory", type=float, default=6, help="gigabytes that training may allocate")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        with tempfile.TemporaryDirectory(dir=given.work) as scratch:
            folder, (write, size, *_) = Path(scratch, name), SETS[name]
            write(folder, size := size.scaled(given.share), np.random.default_rng(0))
            stored = sum(path.stat().st_size for path in folder.rglob("*")) / 1e9
            print(f"{name}: {size.videos[0] * size.sentences} sentences, {stored:.1f} GB of features", flush=True)
            arguments = name, folder, given.steps, given.memory, given.workers
            process = multiprocessing.get_context("spawn").Process(target=measure, args=arguments)
            process.start()
            process.join()
            if process.exitcode:
                raise SystemExit(f"Training on {name} failed.")
