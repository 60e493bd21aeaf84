"""Frames and previews."""

from pathlib import Path

import numpy as np
import pytest

import timespot
from support import systems
from support.videos import number_of, numbered, write_video
from timespot.api import media


def test_a_thumbnail_is_the_very_frame(library, tmp_path):
    library.index(write_video(tmp_path / "n.mp4", numbered(40), options={"g": "3"}))
    assert number_of(np.array(library.thumbnail("n", 3.5))) == 17
    assert library.thumbnail("n", 8, size=24).size == (24, 12)
    with pytest.raises(timespot.TimespotError, match="from 0 to 8"):
        library.thumbnail("n", 9)


def test_the_cache_of_previews_is_bounded_and_a_busy_one_stops_no_other(library, tmp_path, monkeypatch):
    def unlink(path, missing_ok=False):
        raise PermissionError(13, "It is being used by another process")

    systems.move_cache(monkeypatch, tmp_path)
    monkeypatch.setattr(media, "CACHE_BYTES", 1)
    files = [library.media("day one").preview(start, start + 1) for start in range(3)]
    assert [file.exists() for file in files] == [False, False, True]
    monkeypatch.setattr(Path, "unlink", unlink)
    assert timespot.probe(library.media("day one").preview(1, 3)).duration == pytest.approx(2, abs=0.1)
