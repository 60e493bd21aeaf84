"""Writing a library's manifest again. Features do not say what made them, so the encoder is put to a test."""

import logging
from pathlib import Path

import numpy as np

from timespot.core.channels import PICTURE
from timespot.core.errors import TimespotError
from timespot.index.extractors.picture import PictureExtractor
from timespot.media.decode.probe import inspect
from timespot.models.encoder.rows import encode_rows
from timespot.models.encoder.spec import encoder_spec
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

_SAME_ENCODER = 0.7
"""A cosine. Another precision or a camera's proxy gives over 0.9, and another encoder about 0."""


def restore_manifest(folder: LibraryFolder, encoder: str) -> None:
    agreements = (_agreement(folder, entry, encoder) for entry in folder.catalogue.ready() if entry.is_there())
    agreement = next((each for each in agreements if each is not None), None)
    if agreement is None:
        log.warning("No indexed video is at hand to check that %s is this library's encoder.", encoder)
    elif agreement < _SAME_ENCODER:
        cause = f"The features in {folder.path} are not those of {encoder}."
        raise TimespotError(cause, "Name theirs with --encoder.", kind="other-encoder")
    folder.start(encoder, encoder_spec(encoder).stride)


def _agreement(folder: LibraryFolder, entry: Entry, encoder: str) -> float | None:
    """The cosine of a video's stored first row with a fresh one; None if the stored one is damaged."""
    if (rows := folder.tracks(PICTURE).mapped(entry.fingerprint)) is None:
        return None
    stored, video = np.array(rows[0], np.float32), inspect(Path(entry.path))
    ((fresh,),) = encode_rows(video, PictureExtractor(encoder, "auto", 0).vision(video), [0])
    return float(stored @ fresh) if stored.shape == fresh.shape else 0.0
