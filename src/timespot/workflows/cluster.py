"""Encoding on a Ray cluster. Workers read the videos and send back rows; only the driver writes."""

import logging
import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from timespot.common.errors import TimespotError, require
from timespot.common.progress import Progress
from timespot.encoders.jobs import BadVideo, Encoder, Job, Report, attempt

_RETRIES = 3


class _Worker:
    """One per Ray actor, so that the tower is loaded once. Ray sets OMP_NUM_THREADS to the actor's CPUs."""

    def __init__(self, encoder: Encoder, jobs: list[Job]) -> None:
        self._encoder, self._jobs = encoder, jobs

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            rows = np.concatenate(list(self._encoder.blocks(self._jobs[row["id"]])))
        except TimespotError as error:
            return {"id": row["id"], "rows": b"", "width": 0, "error": str(error)}
        return {"id": row["id"], "rows": rows.tobytes(), "width": rows.shape[1], "error": ""}


def on_cluster(
    address: str, encoder: Encoder, jobs: list[Job], report: Report, progress: Progress
) -> Iterator[tuple[Job, np.ndarray]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, keeps Ray to loopback
    ray, data = require("ray", "ray"), require("ray.data", "ray")
    local = {"include_dashboard": False, "object_store_memory": 1 << 28} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise TimespotError(f"Cannot use the Ray cluster at {address}: {str(error).splitlines()[0]}") from error
    waiting, done, total = dict(enumerate(jobs)), 0.0, sum(job.video.duration for job in jobs)
    try:
        for result in _encoded(ray, data, encoder, jobs).iter_batches(batch_size=None, prefetch_batches=0):
            for number, rows, width, problem in zip(
                *(result[k] for k in ("id", "rows", "width", "error")), strict=True
            ):
                job = waiting.pop(int(number))
                with attempt(report, job.video.path):
                    if problem:
                        raise BadVideo(problem)
                    yield job, np.frombuffer(rows, np.float16).reshape(-1, width)
                done += job.video.duration
                progress("Encoding on the cluster", done, total)
    except ray.exceptions.RayError as error:
        raise TimespotError(f"The Ray cluster failed; rerun to go on. {str(error).splitlines()[-1]}") from error
    finally:
        ray.shutdown()
    for job in waiting.values():
        with attempt(report, job.video.path):
            raise BadVideo(f"{job.video.path} was not encoded: its worker died {_RETRIES + 1} times.")


def _encoded(ray: Any, data: Any, encoder: Encoder, jobs: list[Job]) -> Any:
    """A dataset with one block per video, so that a lost worker costs only the video that it had."""
    context = data.DataContext.get_current()
    context.enable_progress_bars, context.max_errored_blocks = False, -1
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    resources = ray.cluster_resources()
    gpus, cpus = int(resources.get("GPU", 0)), int(resources.get("CPU", 1))
    each = max(1, min(8, cpus // gpus) if gpus else min(2, cpus // 2))
    workers = min(len(jobs), gpus or cpus // each)
    return data.from_items([{"id": number} for number in range(len(jobs))], override_num_blocks=len(jobs)).map(
        _Worker,
        fn_constructor_args=(encoder, jobs),
        compute=data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
        num_cpus=each,
        num_gpus=min(1, gpus),
        max_task_retries=_RETRIES,
    )
