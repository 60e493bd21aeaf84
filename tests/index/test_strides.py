"""Clips of several frames, at any stride."""

import numpy as np
import pytest

import timespot
from support.videos import number_of, numbered, scenes_video, write_video
from timespot.core.encoder import EncoderSpec
from timespot.core.errors import TimespotError
from timespot.core.rows import row_count
from timespot.media.decode.probe import inspect
from timespot.models.encoder.rows import row_pictures


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    """Frame n is on show from n / 20 s."""
    return inspect(write_video(tmp_path_factory.mktemp("counting") / "a.mp4", list(numbered(110)), fps=20))


def shown(video, rows=None, **fields):
    spec = EncoderSpec(side=48, **fields)
    rows = rows or range(row_count(video.duration, spec.stride))
    return [list(map(number_of, clip)) for clip in row_pictures(video, spec, rows)]


def test_a_clip_lies_around_its_row_and_is_cut_at_the_videos_ends(counting):
    assert shown(counting, frames=2, stride=2) == [[10, 30], [50, 70], [87, 102]]
    assert shown(counting, frames=2, stride=2, clip=0.4) == [[18, 22], [58, 62], [93, 96]]
    overlapping = shown(counting, frames=4, stride=1, clip=2)
    assert overlapping[:3] == [[3, 11, 18, 26], [15, 25, 35, 45], [35, 45, 55, 65]]
    assert overlapping[-1] == [96, 100, 104, 108]


@pytest.mark.parametrize("fields", [{"frames": 4, "stride": 0.3, "clip": 1.7}, {"frames": 16, "stride": 8 / 15}])
def test_a_row_has_the_same_frames_whichever_others_are_asked_for(counting, fields):
    every = shown(counting, **fields)
    assert shown(counting, [0, 3, 4, 9], **fields) == [every[row] for row in (0, 3, 4, 9)]


def test_a_library_keeps_its_stride_and_resumes_at_it(tmp_path, encoder, encoded, rng):
    scenes = [(colour, 0.5) for colour in ["red", "blue"] * 20] + [("green", 3), ("blue", 2)]
    first, library = scenes_video(tmp_path / "a.mp4", scenes, fps=20), timespot.Library(tmp_path / "library")

    def stop(label, done, total):
        if encoded:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index(first, encoder=encoder, stride=0.5, channels="picture", progress=stop)
    library.index([first, scenes_video(tmp_path / "b.mp4", [("grey", 5.5), ("yellow", 3), ("grey", 4)], fps=20)])
    assert encoded == [32, 10, 3]
    assert [(m.start, m.end) for m in (library.search("green")[0], library.search("yellow")[0])] == [
        (20, 23),
        (5.5, 8.5),
    ]
    with pytest.raises(TimespotError, match=r"a row every 0\.5 s, not every 1 s"):
        library.index(first, stride=1)
    library.backup(tmp_path / "backup.zip")
    (restored := timespot.Library(tmp_path / "restored")).restore(tmp_path / "backup.zip")
    assert restored.index(tmp_path / "b.mp4").done and restored.search("yellow")[0].start == 5.5
    (library.path / "library.json").unlink()
    with pytest.raises(TimespotError, match="Give the --stride"):
        timespot.Library(library.path).index(encoder=encoder)
    timespot.Library(library.path).index(encoder=encoder, stride=0.5)
    assert timespot.Library(library.path).search("green")[0].start == 20


def test_features_keep_their_stride_and_a_library_takes_only_its_own(tmp_path, footage, encoder, library, cli):
    timespot.extract(footage / "day one.mp4", out := tmp_path / "f", encoder=encoder, stride=0.25)
    timespot.extract(footage, out)
    assert [len(np.load(out / name)) for name in ("day one.npy", "two.npy")] == [128, 140]
    for call in (lambda: library.index(out), lambda: timespot.extract(footage, out, stride=1)):
        with pytest.raises(TimespotError, match="a row every"):
            call()
    assert [cli("extract", footage, "--out", tmp_path / "g", "--stride", bad).status for bad in (0, "nan")] == [2, 2]
