"""Extracting on a Ray cluster. Workers read the videos and send back rows; only the driver writes."""

import logging
import os
import pickle
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from timespot.core.errors import TimespotError, require
from timespot.core.progress import BadVideo
from timespot.index.extractors.base import Block, Extractor, LeftOut
from timespot.index.loop import Task
from timespot.media.discovery.identity import VideoFile

_RETRIES = 3


class _Worker:
    """One per Ray actor, so that the model is loaded once. Ray sets OMP_NUM_THREADS to the actor's CPUs."""

    def __init__(self, extractor: Extractor, files: list[VideoFile]) -> None:
        self._extractor, self._files = extractor, files

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        outcome: Block | TimespotError
        try:
            blocks = list(self._extractor.blocks(self._files[row["id"]], ()))
            last = blocks[-1]
            outcome = Block(np.concatenate([block.rows for block in blocks]), last.until, dict(last.origin))
        except TimespotError as error:
            outcome = error if isinstance(error, LeftOut) else BadVideo(str(error))
        return {"id": row["id"], "outcome": pickle.dumps(outcome)}


def _received(outcome: Block | TimespotError, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
    if isinstance(outcome, TimespotError):
        raise outcome
    yield outcome._replace(rows=outcome.rows[sum(map(len, done)) :])


def cluster_tasks(address: str, extractor: Extractor, files: list[VideoFile]) -> Iterator[Task]:
    """A task for each file, in the order in which the workers finish them."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, keeps Ray to loopback
    ray, data = require("ray", "ray"), require("ray.data", "ray")
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # after the import, which turns it on
    local = {"include_dashboard": False, "object_store_memory": 1 << 28} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise TimespotError(f"Cannot use the Ray cluster at {address}: {str(error).splitlines()[0]}") from error
    waiting = dict(enumerate(files))
    try:
        for batch in _results(ray, data, extractor, files).iter_batches(batch_size=None, prefetch_batches=0):
            for number, outcome in zip(batch["id"], batch["outcome"], strict=True):
                yield waiting.pop(int(number)), partial(_received, pickle.loads(outcome))
    except ray.exceptions.RayError as error:
        raise TimespotError(f"The Ray cluster failed; rerun to go on. {str(error).splitlines()[-1]}") from error
    finally:
        ray.shutdown()
    for file in waiting.values():
        problem = f"{file.video.path} was not encoded: its worker died {_RETRIES + 1} times."
        yield file, partial(_received, BadVideo(problem))


def _results(ray: Any, data: Any, extractor: Extractor, files: list[VideoFile]) -> Any:
    """A dataset with one block per video, so that a lost worker costs only the video that it had."""
    context = data.DataContext.get_current()
    context.enable_progress_bars, context.max_errored_blocks = False, -1
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    resources = ray.cluster_resources()
    gpus, cpus = int(resources.get("GPU", 0)), int(resources.get("CPU", 1))
    cpus_each = max(1, min(8, cpus // gpus) if gpus else min(2, cpus // 2))
    workers = min(len(files), gpus or cpus // cpus_each)
    return data.from_items([{"id": number} for number in range(len(files))], override_num_blocks=len(files)).map(
        _Worker,
        fn_constructor_args=(extractor, files),
        compute=data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
        num_cpus=cpus_each,
        num_gpus=min(1, gpus),
        max_task_retries=_RETRIES,
    )
