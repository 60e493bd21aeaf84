"""Zero-shot's scores were fitted for SigLIP 2. With another encoder they rank, and say neither yes nor no."""

import shutil

import pytest

import timespot
from timespot.core.files import read_json, write_json
from timespot.models.encoder.families.egovlp import EgoVLP
from timespot.models.encoder.registry import encoder_named
from timespot.models.encoder.spec import is_calibrated
from timespot.search.zero_shot.method import zero_shot


@pytest.mark.parametrize(
    ("family", "words", "expected"),
    [("siglip", 256_000, True), ("siglip2", 256_000, True), ("siglip", 32_000, False), ("xclip", 49_408, False)],
)
def test_siglip_2_is_known_under_any_name(tmp_path, family, words, expected):
    write_json(tmp_path / "config.json", {"model_type": family, "text_config": {"vocab_size": words}})
    assert is_calibrated(str(tmp_path)) is expected


@pytest.mark.parametrize("like_egovlp", [False, True])
def test_with_another_the_picture_only_ranks_and_a_note_decides(tmp_path, footage, encoder, library, like_egovlp):
    assert [library.search(colour).verdict for colour in ("red", "yellow")] == ["found", "absent"]
    folder = shutil.copytree(encoder, tmp_path / "plain")
    write_json(folder / "config.json", read_json(folder / "config.json") | {"timespot_is_calibrated": None})
    (other := timespot.Library(tmp_path / "other")).index(footage, encoder=str(folder))
    if like_egovlp:
        for name in ("is_calibrated", "temperature"):
            setattr(encoder_named(other.encoder), name, getattr(EgoVLP, name))
        zero_shot.cache_clear()
        other = timespot.Library(other.path)
    seen, unseen = map(other.search, ("red", "yellow"))
    assert (seen.verdict, unseen.verdict, seen[0].start, seen[0].end) == ("unsure", "unsure", 6, 11)
    for colours in (["red", "blue"], ["blue", "yellow", "red"]):
        steps = other.steps("day one", colours)
        assert steps.verdict == "unsure" and not any(step.match for step in steps)
    other.add_note("day one", "I paint the door", 6, 11)
    assert other.search("I paint the door").verdict == "found"
