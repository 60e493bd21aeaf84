"""What a run of `index` or `extract` has to do, and its account of what it did."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from timespot.core.channels import SPEECH
from timespot.core.report import BadVideo, Report, attempt, remark
from timespot.index.extractors.base import Extractor
from timespot.index.loop import Destination
from timespot.media.discovery.identity import VideoFile


class Plan:
    """Opens each file once, if at all. A bad one is reported and left out."""

    def __init__(self, extractors: Mapping[str, Extractor], report: Report) -> None:
        self.extractors, self._report, self._opened = extractors, report, dict[Path, VideoFile]()

    def opened(self, paths: Iterable[Path]) -> Iterator[VideoFile]:
        for path in paths:
            if path not in self._opened and str(path) not in self._report.failed:
                with attempt(self._report, path):
                    file = self._opened[path] = VideoFile.of(path)
                    if file.video.only_sound and SPEECH not in self.extractors:
                        remedy = "It is transcribed if speech is among the channels."
                        raise BadVideo(f"{path} has no video, only audio.", remedy)
                    remark(self._report, path, *file.video.warnings)
            if str(path) not in self._report.failed:
                yield self._opened[path]

    def missing(self, channel: str, paths: Iterable[Path], to: Destination) -> list[VideoFile]:
        """Those that lack the channel's track. Its extractor is told their length."""
        usable = (file for file in self.opened(paths) if channel == SPEECH or not file.video.only_sound)
        files = [file for file in usable if not to.has(file)]
        self.extractors[channel].seconds = sum({file.fingerprint: file.video.duration for file in files}.values())
        return files


def settle_report(report: Report, paths: Iterable[str]) -> None:
    """Leave each path in one list. Until now, `done` has had it for each track that was made."""
    report.done[:] = [path for path in dict.fromkeys(report.done) if path not in report.failed]
    entered = {*report.done, *report.failed}
    report.unchanged[:] = [path for path in dict.fromkeys([*report.unchanged, *paths]) if path not in entered]
