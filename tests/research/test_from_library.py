"""Training on a library's notes."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import timespot
from support.steps import read_lines
from support.training import QUICK, described, weights
from timespot.core.errors import TimespotError
from timespot.research.from_library import NotedLibrary, _some
from timespot.store import feature_folder as stored
from timespot.store.folder import LibraryFolder


@pytest.fixture
def noted(tmp_path, steps):
    """The 16 videos of `steps` in a library without a text tower, and a rough note on each step of all but the last."""
    stored.start_folder(tmp_path / "f", str(tmp_path), 1.0)
    for file in steps.features.glob("*.npy"):
        rows = np.load(file)
        stored.write_video(tmp_path / "f", stored.Extracted(file.stem, f"/{file.stem}.mp4", file.stem, len(rows)), rows)
    (library := timespot.Library(tmp_path / "library")).index(tmp_path / "f")
    labels = [row for row in read_lines(steps.spans) if row["video"] != "v15"]
    library.import_notes(
        [{"video": r["video"], "text": r["text"], "start": (r["start"] + r["end"]) / 2} for r in labels]
    )
    return library


def test_it_learns_is_compared_and_finds_in_a_video_without_notes(noted, steps, tmp_path, cli):
    changes = [f"--set={key}={value}" for key, value in (QUICK["spotter"] | steps.settings).items()]
    said = cli("train", "spotter", "--library", noted.path, "--out", tmp_path / "m", *changes).out
    comparison = timespot.load_model(tmp_path / "m").comparison
    assert said.strip() == comparison.summary and "the notes alone" in said and "untaught" not in said
    assert (comparison.videos, comparison.sentences, described(tmp_path / "m")["training"]["queries"]) == (3, 18, 60)
    assert min(comparison.trained, comparison.notes) > 60 and comparison.rough_times
    for row in (row for row in read_lines(steps.spans) if row["video"] == "v15"):
        (first,) = noted.search(row["text"], video="v15", model=tmp_path / "m", top=1)
        assert row["start"] < (first.start + first.end) / 2 < row["end"]


def test_held_out_notes_reach_neither_the_model_nor_the_notes_that_it_is_compared_with(noted, steps, tmp_path):
    def trained(name):
        settings = steps.settings | {"epochs": 1, "model.width": 16}
        return timespot.train("climer", out=tmp_path / name, library=noted, settings=settings).comparison

    held = NotedLibrary(LibraryFolder(noted), 0.2)._test
    before, own = trained("before"), [note for note in noted.notes() if note.fingerprint in held]
    noted.remove_note(*(note.id for note in own))
    texts = [note.text for note in own]
    noted.import_notes(
        [{"video": n.video, "text": text, "start": n.start} for n, text in zip(own, np.roll(texts, 1), strict=True)]
    )
    after = trained("after")
    assert weights(tmp_path / "before") == weights(tmp_path / "after") and after.notes < 20 < 60 < before.notes


def test_what_the_first_model_has_seen_is_not_held_out(noted, steps, tmp_path):
    def train(name, **options):
        settings = steps.settings | {"train.steps": 1, "model.width": 16}
        return timespot.train("climer", out=tmp_path / name, library=noted, settings=settings, **options)

    assert train("all", hold_out=0).comparison is None
    with pytest.raises(TimespotError, match="The first model has seen the noted videos"):
        train("further", init=tmp_path / "all")
    noted.add_note("v15", "wug", 5, 9)
    assert train("further", init=tmp_path / "all").comparison.sentences == 1


def test_a_lone_far_note_teaches_only_the_footage_around_it(noted):
    noted.add_note("v15", "something rare", 30)
    (query,) = (query for query in NotedLibrary(LibraryFolder(noted), 0).queries() if query.spans)
    assert query.timestamp == 30 and query.spans[0].start <= 30 <= query.spans[0].end < query.spans[0].start + 15


def test_too_little_to_train_on_is_explained(library, tmp_path, steps, cli):
    def refusal(*more):
        return cli("train", "spotter", "--library", library.path, "--out", tmp_path / "m", *more).err

    assert "needs 8 notes" in refusal() and "either --annotations" in refusal("--annotations", steps.spans)
    library.import_notes([{"video": "two", "text": f"step {n}", "start": 4 * n} for n in range(8)])
    assert "--hold-out 0" in refusal() and "from 0 to 0.5" in refusal("--hold-out", 2)
    with pytest.raises(TimespotError, match="has no videos yet"):
        timespot.train("spotter", out=tmp_path / "m", library=tmp_path / "no such library")
    assert not (tmp_path / "m").exists() and not (tmp_path / "no such library").exists()


@given(st.lists(st.integers(1, 500), min_size=2, max_size=30), st.floats(0.01, 0.5))
def test_some_videos_are_held_out_but_never_most_of_the_notes(sizes, share):
    counts = Counter({str(number): size for number, size in enumerate(sizes)})
    assert 0 < sum(counts[video] for video in _some(counts, share)) <= counts.total() / 2
    assert not _some(counts, 0)


@pytest.mark.parametrize(("figures", "verdict"), [
    ((30, 50, 30, 20, 5), "The model is better"),
    ((30, 50, 30, 47, 5), "no clear gain"),
    ((30, 20, 30, None, 5), "better without the model"),
    ((7, 90, 10, 10, 5), "too little to judge"),
])  # fmt: skip
def test_the_verdict_is_against_the_better_of_the_two(figures, verdict):
    assert verdict in timespot.Comparison(2, *figures, rough_times=False).summary
