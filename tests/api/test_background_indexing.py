"""Watching, and indexing in the background."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import timespot
from support.serving import eventually
from support.videos import scenes_video
from timespot.api.coverage import passes
from timespot.api.worker import Activity
from timespot.index import watching
from timespot.store.folder import LibraryFolder
from timespot.store.tracks import Draft


def names(videos):
    return [os.path.basename(getattr(video, "path", video)) for video in videos]  # noqa: PTH119


def test_a_bare_index_finds_new_files_but_not_forgotten_ones(tmp_path, encoder, cli):
    library, cards = timespot.Library(tmp_path / "library"), tmp_path / "cards"
    assert cli("index", "--library", library.path).status == 2
    for name, colour in (("cards/a", "red"), ("cards/private/b", "green"), ("alone", "blue"), ("beside", "grey")):
        scenes_video(tmp_path / f"{name}.mp4", [(colour, 2)])
    library.index([cards, tmp_path / "alone.mp4"], encoder=encoder)
    library.forget(["a", cards / "private"])
    for name, seconds in (("cards/c", 3), ("cards/private/d", 4), ("alone", 5)):
        scenes_video(tmp_path / f"{name}.mp4", [("yellow", seconds)])
    assert cli("index", "--library", library.path).out == "2 indexed.\n"
    assert names(library.videos()) == ["alone.mp4", "c.mp4"] and library.folders() == [str(cards)]
    cards.rename(tmp_path / "unplugged")
    assert "is not there now" in cli("index", "--library", library.path).err and len(library.videos()) == 2
    (tmp_path / "unplugged").rename(cards)
    assert not library.index(cards).done
    assert names(library.index([cards / "a.mp4", cards / "private"]).done) == ["a.mp4", "b.mp4", "d.mp4"]
    library.forget(cards)
    assert library.folders() == [] and names(library.index().unchanged) == ["alone.mp4"]


def test_a_watch_waits_for_a_copy_to_end_and_follows_subtitles(tmp_path, encoder, footage, monkeypatch):
    monkeypatch.setattr(watching, "SETTLE", 1.0)
    library, stop, cards = timespot.Library(tmp_path / "library"), Event(), tmp_path / "cards"
    cards.mkdir()
    reports, content = library.watch(cards, stop=stop, encoder=encoder), (footage / "day one.mp4").read_bytes()
    with ThreadPoolExecutor(1) as pool:
        try:
            assert pool.submit(next, reports).result(60) == timespot.Report()
            report = pool.submit(next, reports)
            (cards / "new").mkdir()
            with (cards / "new" / "a.mp4").open("wb", buffering=0) as copy:
                for first in range(0, len(content), len(content) // 60):
                    copy.write(content[first : first + len(content) // 60])
                    stop.wait(0.05)
            assert names(report.result(60).done) == ["a.mp4"] and library.search("blue")[0].start == 20
            (cards / "new" / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
            assert names(pool.submit(next, reports).result(60).done) == ["a.mp4"]
            assert library.transcript("a")[0].text == "Hello."
            shutil.rmtree(cards)
            scenes_video(cards / "b.mp4", [("green", 3)])
            assert names(pool.submit(next, reports).result(60).done) == ["b.mp4"]
        finally:
            stop.set()
    assert list(reports) == []


def test_a_program_indexes_in_the_background_and_a_pause_is_remembered(footage, tmp_path, encoder):
    library = timespot.Library(tmp_path)
    library.indexing.add(footage)
    assert library.indexing.status().state == "off"
    library.indexing.pause()
    try:
        library.indexing.start(footage, encoder=encoder)
        assert library.indexing.status().state == timespot.Library(tmp_path).indexing.status().state == "paused"
        library.indexing.resume()
        eventually(lambda: library.indexing.status().state != "working")
        status = library.indexing.status()
    finally:
        library.indexing.stop()
    assert (status.state, [each.progress for each in status.passes]) == ("watching", [1, 1, 1])
    assert names(library.videos()) == ["day one.mp4", "two.mp4"]


def test_progress_is_told_for_each_pass(tmp_path, footage, encoder):
    library = timespot.Library(tmp_path)
    library.index(footage, encoder=encoder, quick=True)
    library.index(footage / "day one.mp4")
    Draft(LibraryFolder(tmp_path).tracks("picture").drafts / library.video("two").content).reach(20)
    quick, picture, speech = passes(LibraryFolder(tmp_path), Activity("Indexing two.mp4", 20, 35))
    assert [(each.videos_done, each.videos, each.running) for each in (quick, picture, speech)] == [
        (2, 2, False),
        (1, 2, True),
        (1, 2, False),
    ]
    assert (picture.progress, speech.progress) == pytest.approx((52 / 67, 32 / 67))


def test_progress_inside_a_video_holds_once_the_work_has_stopped(tmp_path, footage, encoder):
    def stop(label, done, total):
        if label.startswith("Indexing") and done:
            reached.append(done / total)
            raise KeyboardInterrupt

    library, reached = timespot.Library(tmp_path), []
    with pytest.raises(KeyboardInterrupt):
        library.index(footage, encoder=encoder, progress=stop)
    picture = timespot.Library(tmp_path).indexing.status().passes[1]
    assert (picture.videos_done, picture.running, picture.progress) == (0, False, pytest.approx(reached[0]))
