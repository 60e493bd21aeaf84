"""What a search gives to a program or a notebook."""

import base64
import io
import os
import re

import pytest
from PIL import Image

import timespot
from support import systems
from support.exports import cues, rows
from support.palette import COLOURS
from support.videos import scenes_video


def colour_of(jpeg):
    return Image.open(io.BytesIO(base64.b64decode(jpeg))).getpixel((5, 5))


def names(videos):
    return [os.path.basename(getattr(video, "path", video)) for video in videos]  # noqa: PTH119


def test_many_sentences_and_several_videos(library):
    red, green = library.search_many(["red", "green"], video=(name for name in ["day one", "two"]), top=1)
    assert (red[0].start, names([green[0].video])) == (6, ["two.mp4"])
    assert not library.search("green", video=["day one"])[0].match
    for bad, why in [({"sentence": ["a", "b"]}, "search_many"), ({"sentence": "red", "video": []}, "empty")]:
        with pytest.raises(timespot.TimespotError, match=why):
            library.search(**bad)


@systems.needs_any_file_name
def test_a_notebook_shows_thumbnails_and_keeps_text_as_text(library, tmp_path):
    library.index(path := scenes_video(tmp_path / "<b>.mp4", [("yellow", 3), ("grey", 4)]))
    page = library.search("yellow <script>")[:1]._repr_html_()
    (jpeg,) = re.findall('base64,([^"]+)', page)
    assert colour_of(jpeg) == pytest.approx(COLOURS["yellow"], abs=8)
    assert "<script>" not in page and "<b>" not in page and "&lt;b&gt;.mp4" in page
    path.unlink()
    assert (found := library.search("yellow"))[0].missing and "<td>missing</td>" in found._repr_html_()


def test_results_that_are_put_together_keep_their_queries(library, tmp_path):
    red, green = library.search("red", top=1), library.search("green", top=1)
    grown = red[:]
    grown += green
    for mixed in (red + green, grown, iter([*red, *green]), sorted(green + red, key=lambda each: each.video)):
        assert [row[5] for row in rows(timespot.export(mixed, tmp_path / "o.csv"))[1:]] == ["red", "green"]
    first, second = cues(timespot.export(red + green, tmp_path / "o.srt"))
    assert "red" in first[2] and "green" in second[2]
    assert "TITLE: red / green" in timespot.export(red + green, tmp_path / "o.edl").read_text()
    assert [row[5] for row in rows(timespot.export(grown, tmp_path / "o.csv", title="all"))[1:]] == ["all", "all"]
    assert "query" not in red.as_json()["moments"][0]
