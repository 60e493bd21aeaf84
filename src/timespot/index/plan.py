"""What `index` and `extract` share before and after the work."""

from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from timespot.core.channels import SPEECH
from timespot.core.errors import UsageError
from timespot.core.report import BadVideo, Report, remark
from timespot.index.extractors import extractors_named
from timespot.index.extractors.base import Extractor, Hearing
from timespot.media.discovery.identity import VideoFile
from timespot.models.encoder.vision import Precision


def checked_extractors(
    names: str | Iterable[str] | None, encoder: str, precision: Precision, hearing: Hearing
) -> dict[str, Extractor]:
    """By channel, in the order of work. Whatever one lacks is raised now, and not after the pictures."""
    made = {name: kind(encoder, precision, 0.0, hearing) for name, kind in extractors_named(names).items()}
    if hearing.is_given and SPEECH not in made:
        raise UsageError("A language, words or a speech model need the channel speech. Add it with --channels.")
    for extractor in made.values():
        extractor.check()
    return made


def usable_file(path: Path, names: Container[str], report: Report) -> VideoFile:
    file = VideoFile.of(path)
    if file.video.only_sound and SPEECH not in names:
        raise BadVideo(f"{path} has no video, only audio. Add speech to --channels to have it transcribed.")
    remark(report, path, *file.video.warnings)
    return file


def settle_report(report: Report, paths: Sequence[Path], outcome: Report) -> None:
    """Enter each path once. `outcome` has one for each track that was made."""
    worked_on = set(outcome.done)
    for name in (name for name in map(str, paths) if name not in report.failed):
        (report.done if name in worked_on else report.unchanged).append(name)
