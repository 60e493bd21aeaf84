"""Whether training at the papers' scale waits for its data, and how much memory it takes. Linux only.

Random features are written in each data set's layout. Batches are taken from the training loop's loader as fast as it
gives them, and then the recipe's full network takes a step.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import psutil

import timespot
from harness.bench import table
from harness.timing import peak_memory
from support import layouts
from support.layouts import OMNIVORE_STRIDE, Size

BERT = "google-bert/bert-base-uncased"
SHARE = 0.05
"""Of the videos, so that they fit in the disk's cache."""
BATCHES, ROUNDS, WORKERS = 40, 3, {1: "1 worker", 2: "**2, the default**", 4: "4"}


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
    "MAD: one HDF5 file": DataSet(
        layouts.write_mad,
        Size((488, 1, 1), 6600, 574),
        "cone-mad",
        ["MAD_train.json", "MAD_val.json"],
        layouts.MAD_VIDEO,
        stride=0.2,
        text=layouts.MAD_TEXT,
    ),
    "Ego4D NLQ: Omnivore in .pt": DataSet(
        partial(layouts.write_ego4d, around=600),
        Size((1271, 1, 1), 480, 11),
        "cone-ego4d",
        ["annotations/nlq_train.json", "annotations/nlq_val.json"],
        "omnivore_video_swinl",
    ),
    "Ego4D NLQ: EgoVLP in LMDB": DataSet(
        layouts.write_cone,
        Size((1271, 1, 1), 480, 11),
        "cone-ego4d",
        ["data/ego4d_data/train_v1.jsonl", "data/ego4d_data/val.jsonl"],
        layouts.CONE_VIDEO,
        text=layouts.CONE_TEXT,
    ),
    "CliMer's Ego4D set": DataSet(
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
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    AutoModel.from_config(AutoConfig.from_pretrained(BERT, num_hidden_layers=0)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(BERT).save_pretrained(folder)
    return str(folder)


def per_second(batches):
    began = time.perf_counter()
    return sum(1 for _ in batches) / (time.perf_counter() - began)


def measure(name, folder):
    from timespot.research.training import loop

    *_, recipe, annotations, features, stride, text = SETS[name]
    sentences, prefetched, cells = (
        f"stored:{folder / text}" if text else shallow_bert(folder / "bert"),
        loop.prefetched,
        {},
    )

    def observed(draw, plans, workers):
        """Stands between the training loop and its batches."""
        endless = cycle(plans)
        rounds = [[per_second(prefetched(draw, islice(endless, BATCHES), n)) for n in WORKERS] for _ in range(ROUNDS)]
        cells.update(zip(WORKERS.values(), np.median(rounds, axis=0), strict=True))
        with closing(prefetched(draw, endless, workers)) as batches:
            batch, start = next(batches), time.process_time()
            yield batch
        cells["Seconds of CPU for a step"] = time.process_time() - start
        raise Enough

    files = [folder / path for path in annotations], folder / features, folder / "model"
    with patch.object(loop, "prefetched", observed), peak_memory(psutil.Process()) as peak, suppress(Enough):
        timespot.train(recipe, *files, stride=stride, settings={"sentences": sentences})
    return cells | {"Peak memory, GB": peak[0]}


@table("Batches of 32 a second")
def training_speed(bench):
    rows = {}
    for name, (write, size, recipe, *_) in SETS.items():
        with (
            tempfile.TemporaryDirectory(dir=bench.work) as scratch,
            ProcessPoolExecutor(1, get_context("spawn")) as pool,
        ):
            write(folder := Path(scratch, "set"), size.scaled(SHARE), np.random.default_rng(0))
            rows[f"{name}, `{recipe}`"] = pool.submit(measure, name, folder).result()
    return rows
