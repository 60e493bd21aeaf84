"""Search by a photo or by a moment pointed at."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from support.large import through_the_index
from support.palette import COLOURS
from support.videos import scenes_video
from timespot import TimespotError
from timespot.core.spans import Evidence
from timespot.media.decode.photo import read_photo

register_heif_opener()


def where(moments):
    return [(Path(moment.video).stem, round(moment.start), round(moment.end)) for moment in moments]


def photo(path, colour):
    Image.new("RGB", (90, 60), COLOURS[colour]).save(path)
    return path


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "IMG_1.HEIC", "me@home 1.webp"])
def test_a_photo_finds_what_it_shows(library, cli, tmp_path, name):
    outcome = cli("search", "--like", photo(tmp_path / name, "blue"), "--library", library.path, "--json")
    first, second, *_ = outcome.json["moments"]
    assert (first["start"], first["end"], first["match"], second["match"]) == (20, 28, True, False)
    assert first["evidence"] == [{"channel": "picture", "text": str(tmp_path / name)}]


def test_a_photo_of_something_else_is_no_match(library, tmp_path):
    assert not library.search(like=photo(tmp_path / "a.jpg", "yellow"))[0].match


@pytest.mark.parametrize("suffix", ["jpg", "heic"])
def test_a_photo_from_a_turned_phone_is_read_upright(tmp_path, suffix):
    upright = np.zeros((96, 64, 3), np.uint8)
    upright[:32, :32] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(upright)).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert np.abs(np.asarray(read_photo(tmp_path / f"a.{suffix}"), float) - upright).mean() < 3


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), 255),
        (Image.new("I;16", (8, 8), 128 << 8), 128),
        (Image.new("L", (8, 8), 40).convert("P"), 40),
    ],
)
def test_other_kinds_of_pixel_are_read_as_a_viewer_shows_them(tmp_path, stored, shown):
    stored.save(tmp_path / "a.png")
    assert read_photo(tmp_path / "a.png").getpixel((4, 4)) == (shown,) * 3


def test_a_moment_finds_its_like_however_it_is_given(library):
    found = library.search(like="two@0:30-0:35", all=True)
    assert sorted(where(found)) == [("two", 0, 4), ("two", 12, 24), ("two", 30, 35)]
    assert found[0].evidence == (Evidence("picture", "two@0:30.0-0:35.0"),)
    (red,) = library.search("red", top=1)
    for like in (red, [red], ("day one", np.float32(6), 11), "day one.mp4@6-11", "day one@8"):
        assert where(library.search(like=like, top=1)) == [("day one", 6, 11)]
    assert not library.search(like=red, video="two")[0].match


def test_a_video_outside_the_library_can_be_pointed_at_and_stays_outside(library, tmp_path):
    other = scenes_video(tmp_path / "two.mp4", [("grey", 5), ("blue", 7), ("grey", 5)])  # the name of an indexed one
    assert where(library.search(like=f"{other}@5-12", top=1)) == [("day one", 20, 28)]
    assert len(library.videos()) == 2


def test_several_examples_and_unwanted_ones(library, tmp_path):
    red, blue = photo(tmp_path / "red.png", "red"), photo(tmp_path / "blue.png", "blue")
    assert sorted(where(library.search(like=[red, blue], top=2))) == [("day one", 6, 11), ("day one", 20, 28)]
    for unwanted, left in ((red, (20, 28)), ("day one@20-28", (6, 11))):
        assert where(library.search("red blue", unlike=unwanted, top=1)) == [("day one", *left)]


def test_a_sentence_chooses_among_what_the_examples_find(library, tmp_path):
    both = [photo(tmp_path / "red.png", "red"), photo(tmp_path / "blue.png", "blue")]
    for colour, span in (("red", (6, 11)), ("blue", (20, 28))):
        assert where(library.search(colour, like=both, top=1)) == [("day one", *span)]


def test_examples_work_through_the_vector_index(library, tmp_path):
    for like in (photo(tmp_path / "a.png", "blue"), "day one@20-28"):
        with through_the_index():
            assert where(library.search(like=like, top=1)) == [("day one", 20, 28)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "empty"),
        ({"unlike": "two@1-2"}, "Say what to look for"),
        ({"like": "two@9-4"}, "must end after"),
        ({"like": "two@50-55"}, "lasts 0:35"),
        ({"like": "two@0-11:00"}, "up to 10 minutes"),
        ({"like": "two@soon"}, "not a time"),
        ({"like": "nowhere@1-2"}, "not in the library"),
        ({"like": "nowhere.jpg"}, "No such file"),
        ({"like": __file__}, "not a picture"),
        ({"like": "two"}, "add the times"),
        ({"like": 3}, "An example is"),
        ({"like": ["two@1-2"] * 33}, "the limit is 32"),
        ({"like": "two@1-2", "channels": "notes"}, "picture channel"),
    ],
)
def test_a_bad_example_is_refused_with_its_cause(library, arguments, cause):
    with pytest.raises(TimespotError, match=cause):
        library.search(**arguments)


def test_a_photo_that_is_cut_off_is_named(library, tmp_path, rng):
    Image.fromarray(rng.integers(0, 255, (200, 200, 3), np.uint8)).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:2000])
    with pytest.raises(TimespotError, match=r"Cannot read .*a\.jpg"):
        library.search(like=tmp_path / "a.jpg")
