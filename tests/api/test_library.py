import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import ANY

import numpy as np
import pytest

import timespot
from support.rows import library_of, scene_rows
from support.videos import scenes_video
from timespot import Library, TimespotError
from timespot.search.english.descriptions import as_description
from timespot.search.picture import retriever as picture


def bounds(moments):
    return [(moment.start, moment.end) for moment in moments if moment.match]


def test_a_moment_has_its_real_bounds(library, footage):
    first, *others = library.search("something blue")
    assert (first.video, first.start, first.end, first.match) == (str(footage / "day one.mp4"), 20, 28, True)
    assert not any(moment.match for moment in others)


def test_an_event_that_happens_three_times_gives_three_moments(library):
    assert sorted(bounds(library.search("green"))) == [(0, 4), (12, 24), (30, 35)]


def test_an_absent_sentence_is_no_match(library):
    assert [moment.match for moment in library.search("yellow", top=3)] == [False] * 3


def test_bounds_do_not_depend_on_the_place_in_the_video(tmp_path, encoder):
    for before in (0, 7, 30):
        path = scenes_video(tmp_path / f"{before}.mp4", [("grey", before), ("red", 3), ("grey", 30 - before)])
        assert bounds(timespot.find(path, "red", library=tmp_path / "l", encoder=encoder)) == [(before, before + 3)]


def test_a_names_moment_ends_at_a_cut_where_a_sentences_may_run_on(tmp_path, encoder, rng):
    library = library_of(tmp_path, encoder, {"a": scene_rows([("grey", 2), ("green", 2), ("blue", 2)] * 10, rng)})
    name, sentence = ({m.end - m.start for m in library.search(words, top=9)} for words in ("red", "the person is red"))
    assert max(name) <= 2 < max(sentence)


@pytest.mark.parametrize(
    ("question", "description"),
    [
        ("Where did I put the scissors?", "I put the scissors"),
        ("show me when the dog jumps", "the dog jumps"),
        ("Did I lock the door?", "I lock the door"),
        ("how many eggs did I crack?", "I crack, eggs"),
        ("can of beans on a shelf", "can of beans on a shelf"),
        ("¿dónde están las llaves?", "¿dónde están las llaves"),
    ],
)
def test_questions_become_descriptions(question, description):
    assert as_description(question) == description


def test_moved_is_recognised_and_replaced_is_redone(tmp_path, encoder, encoded, caplog):
    folder, library = tmp_path / "videos", Library(tmp_path / "l")
    scenes_video(folder / "-a.mp4", [("red", 4), ("grey", 4)])
    scenes_video(folder / "b.mp4", [("blue", 4), ("grey", 4)])
    library.index(folder, encoder=encoder)
    encoded.clear()
    (folder / "-a.mp4").rename(folder / "c.mp4")
    assert len(library.index(folder).unchanged) == 2 and not encoded
    assert [video.path for video in library.videos()] == [str(folder / "b.mp4"), str(folder / "c.mp4")]
    scenes_video(folder / "b.mp4", [("grey", 5), ("green", 5)])
    assert not bounds(library.search("blue")) and "has changed" in caplog.text
    assert library.index(folder).done == [str(folder / "b.mp4")]
    assert bounds(library.search("green")) == [(5, 10)]
    assert library.forget(missing=True) == [str(folder / "b.mp4")]
    assert len(list((library.path / "features").iterdir())) == 2


def test_two_videos_with_one_name_stay_apart(tmp_path, encoder):
    library = Library(tmp_path / "l")
    paths = [scenes_video(tmp_path / colour / "a.mp4", [(colour, 3)]) for colour in ("red", "blue")]
    library.index(paths, encoder=encoder)
    assert library.search("red", video="blue/a.mp4")[0].video == str(paths[1])
    with pytest.raises(TimespotError, match="could be"):
        library.forget("a.mp4")


def test_an_interrupted_video_resumes_inside_itself(tmp_path, encoder, encoded, library):
    path = scenes_video(tmp_path / "long.mp4", [("yellow", 10), ("grey", 10)] * 5)

    def interrupt(label, done, total):
        if done >= 64:
            assert not bounds(Library(library.path).search("yellow")), "search works meanwhile, on what is whole"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index(path, progress=interrupt)
    assert len(library.videos()) == 2
    encoded.clear()
    library.index(path)
    assert len(encoded) == 2  # of four blocks
    assert sorted(bounds(library.search("yellow"))) == [(start, start + 10) for start in range(0, 100, 20)]


@pytest.mark.parametrize("fault", ["is rewritten", "goes"])
def test_a_video_that_changes_in_mid_run_is_not_listed(tmp_path, library, fault):
    path = scenes_video(tmp_path / "live.ts", [("yellow", 70)])

    def meddle(label, done, total):
        if label.startswith("Indexing") and fault == "goes":
            path.unlink(missing_ok=True)
        elif label.startswith("Indexing"):
            with path.open("r+b") as file:
                file.write(bytes(188))

    assert "live.ts" in library.index(path, progress=meddle).failed[str(path)]
    assert len(library.videos()) == 2


def test_a_recording_that_grows_in_mid_run_takes_notes_and_keeps_them(tmp_path, library):
    whole = scenes_video(tmp_path / "whole.ts", [("yellow", 10), ("grey", 10)], options={"g": "5"}).read_bytes()
    (path := tmp_path / "live.ts").write_bytes(whole[: len(whole) // 2])
    grow = lambda label, *_: label.startswith("Indexing") and path.write_bytes(whole)  # noqa: E731
    assert library.index(path, progress=grow).done == [str(path)]
    library.add_note(path, "a mug", 2)
    assert library.index(path).done and [note.missing for note in library.notes()] == [False]
    assert [video.duration for video in library.videos("all") if video.path == str(path)] == [20]


def test_an_interrupted_extraction_resumes_inside_its_video(tmp_path, encoder, encoded):
    path = scenes_video(tmp_path / "long.mp4", [("yellow", 10), ("grey", 10)] * 5)

    def interrupt(label, done, total):
        if done >= 64:
            raise KeyboardInterrupt

    timespot.extract(path, tmp_path / "whole", encoder=encoder)
    with pytest.raises(KeyboardInterrupt):
        timespot.extract(path, tmp_path / "f", encoder=encoder, progress=interrupt)
    encoded.clear()
    timespot.extract(path, tmp_path / "f")
    assert len(encoded) == 2  # of four blocks
    assert np.array_equal(np.load(tmp_path / "f" / "long.npy"), np.load(tmp_path / "whole" / "long.npy"))
    assert not (tmp_path / "f" / ".unfinished").exists()


def test_notes_follow_their_video(library, footage, tmp_path):
    note = library.add_note("day one", " a  mug ", 6, 99)
    assert (
        library.notes() == [note] == [timespot.Note(1, str(footage / "day one.mp4"), "a mug", 6, 32, fingerprint=ANY)]
    )
    with pytest.raises(TimespotError, match="must lie within"):
        library.add_note("two", "later", 99, replace=note.id)
    assert library.notes() == [note]
    library.forget("day one")
    assert not library.notes()[0].indexed
    library.index(shutil.copy(footage / "day one.mp4", tmp_path / "moved.mp4"))
    assert library.notes() == [
        timespot.Note(1, str(tmp_path / "moved.mp4"), "a mug", 6, 32, fingerprint=note.fingerprint)
    ]


def test_two_indexers_share_the_work(tmp_path, footage, encoder, library):
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda _: Library(tmp_path / "l").index(footage, encoder=encoder), range(2)))
    assert not any(report.failed for report in reports)
    assert Library(tmp_path / "l").search("green") == library.search("green")


def test_another_encoder_is_refused_naming_both(library, footage, encoder):
    with pytest.raises(TimespotError, match=f"{encoder}, not other/model"):
        library.index(footage, encoder="other/model")


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:200], lambda b: b"", lambda b: b[:300] + b"!!" + b[302:], lambda b: b[:12] + b"(" * 9 + b[21:]],
)
def test_damaged_features_are_named_and_redone(library, footage, damage, caplog):
    expected, file = library.search("green"), min((library.path / "features").iterdir())
    file.write_bytes(damage(file.read_bytes()))
    Library(library.path).search("green")
    assert "damaged" in caplog.text
    assert len(library.index(footage).done) == 1
    assert Library(library.path).search("green") == expected


@pytest.mark.parametrize("content", [b"", b"rubbish" * 100])
def test_a_damaged_catalogue_is_rebuilt_without_encoding(library, footage, encoded, content):
    expected = library.videos()
    (library.path / "catalogue.sqlite").write_bytes(content)
    with pytest.raises(TimespotError, match=r"catalogue\.sqlite is damaged"):
        library.videos()
    (library.path / "catalogue.sqlite").unlink()
    encoded.clear()
    library.index(footage)
    assert library.videos() == expected and not encoded


def test_a_newer_format_is_refused(library):
    with closing(sqlite3.connect(library.path / "catalogue.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(TimespotError, match="Upgrade"):
        library.videos()
    (library.path / "library.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(TimespotError, match="Upgrade"):
        Library(library.path)


def test_the_vector_index_agrees_with_an_exact_scan_and_follows_changes(tmp_path, library, monkeypatch):
    expected = library.search("blue", top=1)
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    assert library.search("blue", top=1) == expected
    library.index()
    file, _ = library.path.glob("search/*/*.npy")
    file.write_bytes(file.read_bytes()[:5000])
    assert Library(library.path).search("blue", top=1) == expected
    path = scenes_video(tmp_path / "far.mp4", [("grey", 500), ("yellow", 7), ("grey", 300)], fps=1)
    library.index(path)
    assert bounds(library.search("yellow")) == [(500, 507)]
    library.forget(path)
    assert not bounds(library.search("yellow"))
    assert len(list(file.parent.iterdir())) == 2


def test_extracted_features_are_taken_in_without_encoding(tmp_path, footage, encoder, library, encoded):
    shutil.copytree(footage, tmp_path / "cluster")
    assert len(timespot.extract(tmp_path / "cluster", tmp_path / "f", encoder=encoder).done) == 2
    assert np.load(tmp_path / "f" / "two.npy").shape == (35, 32)
    encoded.clear()
    assert len(timespot.extract(tmp_path / "cluster", tmp_path / "f").unchanged) == 2
    shutil.rmtree(tmp_path / "cluster")
    taken = Library(tmp_path / "taken")
    taken.index(tmp_path / "f")
    taken.index(footage)
    assert taken.search("green") == library.search("green") and not encoded
