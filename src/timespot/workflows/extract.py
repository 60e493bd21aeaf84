"""Videos to a folder of features that record their encoder and stride."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike, as_paths
from timespot.common.progress import Progress, silent
from timespot.datasets import features as stored
from timespot.encoders.hub import canonical
from timespot.encoders.jobs import Encoder, Job, Report, attempt
from timespot.encoders.spec import DEFAULT_ENCODER, encoder_spec
from timespot.encoders.vision import Precision
from timespot.media.discover import find_videos


def extract(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    encoder: str | None = None,
    precision: Precision = "auto",
    ray: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Encode the videos that `out` lacks. `ray` is a Ray cluster's address, or "local" to start one."""
    folder, videos, report = Path(out), find_videos(as_paths(paths)), Report()
    name = canonical(encoder or stored.read_manifest(folder).get("encoder") or DEFAULT_ENCODER)
    stored.start_folder(folder, name, encoder_spec(name).stride)
    try:
        with FileLock(folder / ".lock", timeout=0):
            finished = {video.name: video for video in stored.finished_videos(folder)}
            owners, names, jobs = {key: video.path for key, video in finished.items()}, {}, []
            for path in videos:
                with attempt(report, path):
                    job, names[path] = Job.of(path), stored.name_for(path, owners)
                    if names[path] in finished and finished[names[path]].fingerprint == job.fingerprint:
                        report.unchanged.append(str(path))
                    else:
                        jobs.append(job)
            worker = Encoder(name, precision, sum(job.video.duration for job in jobs))
            if ray is None or not jobs:
                results = _here(worker, jobs, report, progress)
            else:
                from timespot.workflows.cluster import on_cluster

                results = on_cluster(ray, worker, jobs, report, progress)
            for job, rows in results:
                path = job.video.path
                stored.write_video(
                    folder, stored.Extracted(names[path], str(path), job.fingerprint, job.video.duration), rows
                )
                report.done.append(str(path))
    except Timeout as error:
        raise TimespotError(f"Another run is extracting into {folder}.") from error
    return report


def _here(encoder: Encoder, jobs: list[Job], report: Report, progress: Progress) -> Iterator[tuple[Job, np.ndarray]]:
    done, total = 0.0, sum(job.video.duration for job in jobs)
    for job in jobs:
        blocks, seconds = [], 0.0
        with attempt(report, job.video.path):
            for block in encoder.blocks(job):
                blocks.append(block)
                seconds = min(seconds + len(block) * encoder.spec.stride, job.video.duration)
                progress(f"Encoding {job.video.path.name}", done + seconds, total)
            yield job, np.concatenate(blocks)
        done += job.video.duration
