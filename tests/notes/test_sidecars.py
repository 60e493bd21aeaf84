"""Which files of subtitles go with a video."""

import os

import pytest

from support.notes import saved
from timespot.notes.sidecars import Sidecars, transcribed_by


def beside(video):
    return [path for _, path in Sidecars().of(video)]


@pytest.mark.parametrize(
    ("name", "is_paired"),
    [("caf\xe9.srt", True), ("cafe\u0301.ass", True), ("caf\xe9.default.en.srt", True), ("caf\xe9.en.sdh.vtt", True),
     ("caf\xe9.en.forced.srt", True), ("caf\xe9.Spanish.srt", True), ("caf\xe9.zh-Hans-en.vtt", True),
     ("caf\xe9.en-orig.ttml", True), ("caf\xe9.Second version.ger.srt", True), ("caf\xe9.mp4.en.srt", True),
     ("caf\xe9.old.srt", False), ("caf\xe9.en.bak.srt", False), ("caf\xe9.chapters.vtt", False),
     ("caf\xe9.results.srt", False), ("caf\xe9.cuts to make.srt", False), ("caf\xe9.2.srt", False),
     ("caf\xe9s.srt", False), ("a caf\xe9.srt", False), ("caf\xe9.txt", False)],
)  # fmt: skip
def test_subtitles_go_with_a_video_by_name_however_its_accents_are_spelled(tmp_path, name, is_paired):
    video, cues = saved(tmp_path / "cafe\u0301.mp4", ""), saved(tmp_path / name, "")
    assert bool(beside(video)) == (transcribed_by(cues) == video) == is_paired


@pytest.mark.parametrize(
    ("other", "name"), [("a.mov", "a.mov.srt"), ("a.cam.mp4", "a.cam.srt"), ("a.de.MP4", "a.de.srt")]
)
def test_a_namesakes_subtitles_are_not_this_videos(tmp_path, other, name):
    video, cues = saved(tmp_path / "a.mp4", ""), saved(tmp_path / name, "")
    assert beside(video) == [cues]
    assert beside(saved(tmp_path / other, "")) == [cues] and not beside(video)


@pytest.mark.parametrize(
    ("name", "is_named"), [("Subs/a.en.srt", True), ("subtitles/a/2_English.srt", True), ("Subs/3_French.srt", False)]
)
def test_a_folder_of_subtitles_serves_the_video_that_it_names_or_the_only_one(tmp_path, name, is_named):
    video, cues = saved(tmp_path / "a.mp4", ""), saved(tmp_path / name, "")
    assert beside(video) == [cues]
    assert not beside(saved(tmp_path / "b.mp4", "")) and beside(video) == [cues] * is_named


def test_links_in_a_folder_of_subtitles_and_a_dvds_pictures_are_not_read(tmp_path):
    video, cues = saved(tmp_path / "footage" / "a.mp4", ""), saved(tmp_path / "private" / "a.srt", "")
    saved(video.with_suffix(".sub"), ""), saved(video.with_suffix(".idx"), "")
    (video.parent / "Subs").symlink_to(cues.parent)
    (video.parent / "Subtitles").mkdir()
    (video.parent / "Subtitles" / "a.srt").symlink_to(cues)
    assert not beside(video)


def test_a_folder_is_listed_once_for_all_its_videos(tmp_path, monkeypatch):
    videos, listed, scandir = [saved(tmp_path / f"{number}.mp4", "") for number in range(20)], [], os.scandir
    cues, sidecars = saved(tmp_path / "7.srt", ""), Sidecars()
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert [each for video in videos for each in sidecars.of(video)] == [("", cues)] and listed == [tmp_path]
