"""`search --all`: each event once."""

import numpy as np
import pytest

from support.rows import library_of, scene_rows
from timespot.core.grounder import Answer, sigmoid
from timespot.search.picture import retriever as picture
from timespot.search.picture.occurrences import occurrences


def spans(moments):
    return sorted((round(moment.start), round(moment.end)) for moment in moments)


def test_more_occurrences_than_any_top_are_all_given(tmp_path, encoder, rng):
    library = library_of(tmp_path, encoder, {"a": scene_rows([("grey", 3), ("red", 4)] * 1100, rng)})
    assert spans(library.search("red", all=True)) == [(7 * n + 3, 7 * n + 7) for n in range(1100)]


def test_a_long_event_is_one_although_plain_search_gives_it_in_parts(tmp_path, encoder, rng):
    scenes = [("grey", 20), ("red", 400), ("blue", 1), ("red", 300), ("grey", 4), ("red", 6), ("grey", 200)]
    library = library_of(tmp_path, encoder, {"a": scene_rows(scenes, rng)})
    assert sum(moment.match for moment in library.search("red", top=50)) > 3
    assert spans(library.search("red", all=True)) == [(20, 721), (725, 731)]


def test_every_video_of_a_large_library_is_searched(tmp_path, encoder, rng, monkeypatch):
    library = library_of(tmp_path, encoder, {f"v{n}": scene_rows([("grey", 9), ("red", 5)], rng) for n in range(9)})
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0, spare_stretches=0, keys_per_stretch=1))
    assert len({moment.video for moment in library.search("red", all=True)}) == 9


def test_the_index_leads_to_every_occurrence_and_spares_the_other_videos(tmp_path, encoder, rng, monkeypatch):
    videos = {f"v{n}": scene_rows([("grey", 9), ("red" if n < 7 else "green", 5)], rng) for n in range(120)}
    library = library_of(tmp_path, encoder, videos)
    exact, seen, prepare = library.search("red", all=True), set(), picture.PictureRetriever._prepare
    monkeypatch.setattr(picture.PictureRetriever, "_prepare", lambda *given: seen.add(given[2]) or prepare(*given))
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0, spare_stretches=2))
    found = library.search("red", all=True, top=1)
    assert sorted((m.video, m.start, m.end) for m in found) == sorted((m.video, m.start, m.end) for m in exact)
    assert len(found) == 7 and len(seen) < 30


def test_what_is_not_there_gives_one_weak_moment(library, cli):
    outcome = cli("search", "a yellow penguin", "--all", "--library", library.path, "--json")
    assert [moment["match"] for moment in outcome.json["moments"]] == [False]


@pytest.mark.parametrize(
    ("heights", "expected"),
    [
        ([0, 3, 2.6, 2.9, 0], [[10, 40]]),
        ([0, 3, 0.5, 2.9, 0], [[10, 20], [30, 40]]),
        ([0, 3, 0.5, 1.5, 0], [[10, 20]]),
    ],
    ids=["a shallow dip joins", "a valley parts", "a near miss is dropped"],
)
def test_in_one_setting_where_everything_matches_a_little(heights, expected):
    curve = np.column_stack([np.arange(50) + 0.5, sigmoid(np.repeat(heights, 10))])
    order = np.argsort(np.negative(heights))
    found = occurrences(Answer(10.0 * np.column_stack([order, order + 1]), sigmoid(heights)[order]), curve)
    assert found.spans.tolist() == expected and found.scores[0] == sigmoid(3)
