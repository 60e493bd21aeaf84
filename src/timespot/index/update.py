"""The one way to index: from some paths, or those that a library remembers, to a library that is up to date."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from timespot.core.encoder import Precision
from timespot.core.errors import TimespotError, UsageError
from timespot.core.progress import Progress, Report
from timespot.core.rows import kept_stride, row_count
from timespot.core.spans import PICTURE, SPEECH
from timespot.index import sources
from timespot.index.extractors import checked_extractors
from timespot.index.extractors.base import Hearing
from timespot.index.extractors.picture import PictureExtractor
from timespot.index.forgetting import sign_forgotten_files, unlisted_contents
from timespot.index.intake import Intake
from timespot.index.loop import Run
from timespot.index.to_library import import_features, index_videos
from timespot.media.discovery.walk import look_through
from timespot.models.encoder.registry import encoder_spec, recorded_name
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store.catalogue import Entry
from timespot.store.feature_folder import read_manifest
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

_SAME_ENCODER = 0.7  # a cosine: another precision or a camera's proxy gives over 0.9, and another encoder about 0


@dataclass(frozen=True)
class Options:
    """The arguments of `Library.index`."""

    encoder: str | None = None
    precision: Precision = "auto"
    channels: str | Iterable[str] | None = None
    narration: bool | None = None
    hearing: Hearing = field(default_factory=Hearing)
    quick: bool = False
    stride: float | None = None
    remember: bool = True
    """Whether the library's settings take on these folders and channels. If not, they are for this run only."""
    named: bool = True
    """Whether the user gave the paths, and so wants them even if they were forgotten. A watch only finds them."""


def update(
    folder: LibraryFolder,
    paths: Sequence[Path] | None,
    options: Options,
    progress: Progress,
    report: Report | None = None,
) -> Report:
    """`paths` is None for all that the library remembers. A given `report` is filled in as the work goes."""
    report, given = report or Report(), options.encoder and recorded_name(options.encoder)
    usual = folder.settings.encoder or DEFAULT_ENCODER
    if folder.has_lost_manifest:
        _restore_manifest(folder, given, usual, kept_stride(None, options.stride, None))
    if given:
        folder.use_encoder(given)
    for source in filter(read_manifest, paths or ()):
        import_features(folder, source, report, progress)
    footage = [path for path in paths or () if not read_manifest(path)]
    if footage or paths is None:
        _index_footage(folder, footage, given or folder.encoder or usual, options, report, progress)
        report.missing = [places[0].path for places in sources.missing_videos(folder, footage or None)]
    if paths is None and (unlisted := unlisted_contents(folder)):
        remedy = "Give their files to timespot index to have them back, or drop them with: timespot forget --missing"
        log.warning("The catalogue does not list %d videos whose features are stored. %s", len(unlisted), remedy)
    if (is_narration := options.narration) is not None:
        folder.change_settings(lambda old: old.marked(footage or report.done + report.unchanged, is_narration))
    return report


def _index_footage(
    folder: LibraryFolder, paths: Sequence[Path], encoder: str, options: Options, report: Report, progress: Progress
) -> None:
    channels = options.channels or folder.settings.channels
    folder.check_encoder(encoder)
    stride = kept_stride(folder.stride if folder.encoder else None, options.stride, f"The library {folder.path}")
    stride = stride or (folder.settings.stride if encoder == folder.settings.encoder else None)
    extractors = checked_extractors(channels, encoder, options.precision, options.hearing, stride)
    if options.quick and PICTURE not in extractors:
        cause = "A quick pass is of the picture."
        raise UsageError(cause, "Add that to --channels.", kind="channel-needed", channel=PICTURE)
    if not paths:
        sources.check_remembers(folder)
        sources.follow_library(folder)
    sounds = SPEECH in extractors and not options.quick
    found = look_through(paths, sounds=sounds) if paths else sources.present_files(folder, sounds=sounds)
    if options.remember:
        sources.remember_links(folder, found)
        sources.remember(folder, paths if options.named else ())
        sources.follow_library(folder)
        sign_forgotten_files(folder)
        sources.remember_hearing(folder, paths, options.hearing)
        folder.change_settings(lambda old: replace(old, channels=list(extractors)) if options.channels else old)
    report.skipped |= found.skipped
    run, named = Run(report, progress, sounds=sounds), {Path(os.path.realpath(path)) for path in paths if options.named}
    index_videos(folder, Intake(folder, found.in_order(), named, run), extractors, run, quick=options.quick)


def _restore_manifest(folder: LibraryFolder, given: str | None, usual: str, stride: float | None) -> None:
    """Features do not say what made them, so one picture is encoded again and compared."""
    encoder = given or usual
    stride = encoder_spec(encoder, stride).stride
    for entry in filter(Entry.is_there, folder.catalogue.ready()):
        if (rows := folder.tracks(PICTURE).mapped(entry.fingerprint)) is not None:
            fresh = PictureExtractor(encoder, "auto", 0, stride=stride).first_row(Path(entry.path))
            if rows[0].shape == fresh.shape and len(rows) != row_count(entry.duration, stride):
                cause = f"The features in {folder.path} do not have a row every {stride:g} s."
                raise TimespotError(cause, "Give the --stride that they were indexed with.", kind="other-stride")
            if rows[0].shape != fresh.shape or rows[0].astype(float) @ fresh < _SAME_ENCODER:
                cause = f"The features in {folder.path} are not those of {encoder}."
                raise TimespotError(cause, "Name theirs with --encoder.", kind="other-encoder")
            break
    else:
        if not given and folder.pictures.stamps():
            cause = f"No indexed video is at hand to tell which encoder made the features in {folder.path}."
            raise TimespotError(cause, f"Name it with --encoder; the default is {usual}.", kind="other-encoder")
    folder.start(encoder, stride)
