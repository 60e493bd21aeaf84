"""Rows that are blended from their neighbours. A picture's vector here turns with its brightness."""

import json

import numpy as np
import pytest

import timespot
from support.videos import flat, write_video
from timespot.core.encoder import EncoderSpec
from timespot.core.rows import unit
from timespot.index.extractors import picture
from timespot.models.encoder import rows
from timespot.models.encoder.blocks import Block, encode_blocks

SPEC, TOLERANCE = EncoderSpec(side=32), 0.045


def shaken(levels, seed=0):
    """Grey pictures with blotches, so that none counts as unchanged."""
    grain = np.random.default_rng(seed).integers(-3, 4, (len(levels), 1, 4, 4, 3)).repeat(8, 2).repeat(8, 3)
    return (np.array(levels)[:, None, None, None, None] + grain).astype(np.uint8)


def vectors_of(pictures):
    angles = pictures.mean((1, 2, 3, 4)) / 100
    return unit(np.column_stack([np.cos(angles), np.sin(angles), pictures[:, 0, :8, :8].max((1, 2, 3)) == 255]))


def blend(pictures, known=(), tolerance=TOLERANCE):
    """The vectors, and the numbers of the pictures that were encoded."""
    numbers, seen = {each.tobytes(): n for n, each in reversed(list(enumerate(pictures)))}, []
    block = Block(pictures, SPEC, known, tolerance, range(len(pictures)))
    encode_blocks([block], lambda batch: seen.extend(numbers[each.tobytes()] for each in batch) or vectors_of(batch))
    return block.vectors, sorted(seen)


def losses(vectors, pictures):
    return 1 - (vectors * vectors_of(pictures)).sum(1)


def test_a_calm_stretch_has_few_pictures_encoded_and_a_busy_one_all():
    pictures = shaken([*range(20, 37), *[200, 30, 120, 220, 70] * 3])
    vectors, seen = blend(pictures)
    assert seen == [0, 8, *range(16, 32)] and losses(vectors, pictures).max() < 1e-3
    assert blend(pictures, tolerance=0)[1] == list(range(32))


@pytest.mark.parametrize("second", range(1, 8))
def test_a_small_thing_that_shows_for_a_second_in_a_calm_scene_is_encoded(second):
    pictures = shaken([100] * 9)
    pictures[second, 0, 2:6, 2:6] = 255
    vectors, seen = blend(pictures)
    assert second in seen and len(seen) < 9 and losses(vectors, pictures).max() < 1e-3


@pytest.mark.parametrize("second", range(1, 9))
def test_a_cut_stays_at_its_second(second):
    pictures = shaken([40] * second + [200] * (9 - second))
    vectors, seen = blend(pictures)
    assert len(seen) < 9 and losses(vectors, pictures).max() < 1e-3


def test_a_picture_that_is_held_is_encoded_however_like_its_neighbours():
    assert blend(shaken([100] * 6)[[0, 1, 2, 2, 2, 3, 4, 5]])[1] == [0, 2, 7]


@pytest.mark.parametrize("seed", range(5))
def test_known_vectors_save_work_and_change_nothing(seed):
    rng = np.random.default_rng(seed)
    pictures = shaken(120 + rng.normal(0, 12, 32).cumsum().clip(-100, 100), seed)
    (vectors, seen), is_known = blend(pictures), rng.random(32) < 0.4
    known = [
        vector if is_so else None for vector, is_so in zip(vectors_of(pictures).astype("f2"), is_known, strict=True)
    ]
    again, rest = blend(pictures, known)
    assert 5 < len(seen) < 32 and rest == [number for number in seen if not is_known[number]]
    assert np.array_equal(again.astype("f2"), vectors.astype("f2"))


def test_only_automatic_precision_blends_and_any_number_of_cores_gives_the_same(
    tmp_path, encoder, encoded, monkeypatch
):
    path = write_video(tmp_path / "a.mp4", [flat((200, 30 + 5 * (n % 16), 30)) for n in range(100)], fps=1)

    def extracted(name, **options):
        encoded.clear()
        timespot.extract(path, tmp_path / name, encoder=encoder, **options)
        return np.load(tmp_path / name / "a.npy").astype(float), sum(encoded)

    every, count = extracted("another encoder")
    monkeypatch.setattr(picture, "DEFAULT_ENCODER", encoder)
    blended, fewer = extracted("auto")
    assert fewer < count / 2 and (every * blended).sum(1).min() > 1 - picture.TOLERANCE
    assert extracted("fp32", precision="fp32")[1] == count
    records = (json.loads((tmp_path / name / "a.json").read_text("utf-8")) for name in ("auto", "fp32"))
    assert [record["rows"] for record in records] == ["blended", "encoded"]
    monkeypatch.setattr(rows, "cores", lambda: 16)
    assert np.array_equal(extracted("many cores")[0], blended)
