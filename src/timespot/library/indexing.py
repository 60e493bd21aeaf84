"""Bringing a library up to date with files, doing only what is missing."""

from pathlib import Path

from timespot.common.progress import Progress
from timespot.datasets import features as extracted
from timespot.encoders.jobs import BadVideo, Encoder, Job, Report, Stamp, attempt
from timespot.encoders.spec import encoder_spec
from timespot.encoders.vision import Precision
from timespot.library.folder import Folder


def index_videos(
    folder: Folder, videos: list[Path], encoder: str, precision: Precision, report: Report, progress: Progress
) -> None:
    known, jobs = {entry.path: entry for entry in folder.ready()}, []
    for number, path in enumerate(videos):
        progress("Checking files", number, len(videos))
        with attempt(report, path):
            entry = known.get(str(path))
            if entry and entry.stamp == Stamp.of(path) and folder.storage.rows(entry.fingerprint) is not None:
                report.unchanged.append(str(path))
            else:
                jobs.append(Job.of(path))
    if not jobs:
        return
    folder.start(encoder, encoder_spec(encoder).stride)
    missing, unused = [], []
    for job in jobs:
        stored = folder.storage.rows(job.fingerprint) is not None
        unused += _record(folder, job, ready=stored)
        if stored:
            report.unchanged.append(str(job.video.path))
        else:
            missing.append(job)
    folder.storage.remove(folder.catalogue.unused(unused))  # only now: two files may have swapped names
    done, total = 0.0, sum(job.video.duration for job in missing)
    worker = Encoder(encoder, precision, total)
    for job in missing:
        path = job.video.path
        with attempt(report, path), folder.storage.claim(job.fingerprint, path) as unfinished:
            try:
                if folder.storage.rows(job.fingerprint) is None:
                    for block in worker.blocks(job, unfinished.count):
                        unfinished.append(block)
                        seconds = min(unfinished.count * folder.stride, job.video.duration)
                        progress(f"Indexing {path.name}", done + seconds, total)
                    unfinished.finish()
            except BadVideo:
                if path.exists():  # else its drive may come back, and the work so far still holds
                    unfinished.discard()
                folder.catalogue.remove([str(path)])
                raise
            _record(folder, job, ready=True)
            report.done.append(str(path))
        done += job.video.duration


def _record(folder: Folder, job: Job, *, ready: bool) -> list[str]:
    return folder.catalogue.record(str(job.video.path), job.fingerprint, job.video.duration, job.stamp, ready=ready)


def take_features(folder: Folder, source: Path, report: Report, progress: Progress) -> None:
    """Copy in what `extract` wrote. The videos need not be here: indexing them later only notes where they are."""
    manifest, videos = extracted.read_manifest(source), extracted.finished_videos(source)
    folder.start(manifest["encoder"], manifest["stride"])
    known = {entry.fingerprint for entry in folder.ready()}
    for number, video in enumerate(videos):
        progress("Copying features", number, len(videos))
        if video.fingerprint in known and folder.storage.rows(video.fingerprint) is not None:
            report.unchanged.append(video.path)
            continue
        folder.storage.write(video.fingerprint, extracted.rows_of(source, video))
        unused = folder.catalogue.record(video.path, video.fingerprint, video.duration, Stamp(0, 0), ready=True)
        folder.storage.remove(unused)
        report.done.append(video.path)
