"""What `index` and `extract` share before and after the work."""

from collections.abc import Container, Iterable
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
        cause = "A language, words or a speech model need the channel speech."
        raise UsageError(cause, "Add it with --channels.", kind="channel-needed", channel=SPEECH)
    for extractor in made.values():
        extractor.check()
    return made


def usable_file(path: Path, names: Container[str], report: Report) -> VideoFile:
    file = VideoFile.of(path)
    if file.video.only_sound and SPEECH not in names:
        raise BadVideo(f"{path} has no video, only audio. It is transcribed if speech is among the channels.")
    remark(report, path, *file.video.warnings)
    return file


def settle_report(report: Report, paths: Iterable[str]) -> None:
    """Leave each path in one list. Until now, `done` has had it for each track that was made."""
    report.done[:] = [path for path in dict.fromkeys(report.done) if path not in report.failed]
    entered = {*report.done, *report.failed}
    report.unchanged[:] = [path for path in dict.fromkeys([*report.unchanged, *paths]) if path not in entered]
