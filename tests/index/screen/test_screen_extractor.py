import pickle
import socket
import sys

import numpy as np
import pytest

from support.slides import MONO, slide, slides_video
from support.videos import write_video
from timespot.core.errors import TimespotError
from timespot.core.progress import BadVideo
from timespot.core.words import last_mark, utterances_in
from timespot.index.extractors.screen import extractor as screen
from timespot.index.extractors.screen.extractor import ScreenExtractor
from timespot.media.discovery.identity import VideoFile
from timespot.models.ocr import Ocr

SMALL = (640, 192)


def fresh():
    return ScreenExtractor("unused", "auto", 0.0)


@pytest.fixture(scope="module")
def extractor():
    return fresh()


@pytest.fixture(autouse=True)
def _offline_and_quiet(monkeypatch, capfd):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("It went to the network."))
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def read(extractor):
    return lambda path: lines_in([block.rows for block in extractor.blocks(VideoFile.of(path), ())])


@pytest.fixture
def calls(monkeypatch):
    """The shape of each picture that was searched, and each text that was recognised."""
    searched, recognised, detect, recognise = [], [], Ocr.detect, Ocr.recognise

    def detecting(self, picture, scale):
        searched.append(picture.shape[:2])
        return detect(self, picture, scale)

    def recognising(self, picture, corners):
        recognised.append((reading := recognise(self, picture, corners)).text)
        return reading

    monkeypatch.setattr(Ocr, "detect", detecting)
    monkeypatch.setattr(Ocr, "recognise", recognising)
    return searched, recognised


def lines_in(blocks):
    return [(line.start, line.end, line.text) for line in utterances_in(np.concatenate(blocks))]


def test_small_text_in_720p_is_read_in_order_and_only_where_it_changed(tmp_path, read, calls):
    first = ["Quarterly results", (700, 40, "Room B-214"), "Invoice 4471 is overdue"]
    second = [*first[:2], "Invoice 4472 is overdue"]
    assert read(slides_video(tmp_path / "v.mp4", [(5, first), (4, second), (2, [])])) == [
        (0, 9, "Quarterly results"),
        (0, 9, "Room B-214"),
        (0, 5, "Invoice 4471 is overdue"),
        (5, 9, "Invoice 4472 is overdue"),
    ]
    searched, recognised = calls
    assert len(recognised) == 4
    assert searched[0] == (720, 1280)
    assert 0 < sum(height for height, _ in searched[1:]) < 720


@pytest.mark.parametrize(("size", "pixels"), [((360, 1280), 20), ((1920, 360), 20), ((3840, 720), 60)])
def test_portrait_and_large_pictures(tmp_path, read, size, pixels):
    corner = (size[0] - 12 * pixels, size[1] - 3 * pixels, "Gate 47 closes")
    assert read(slides_video(tmp_path / "v.mp4", [(2, [corner])], size, fps=1, pixels=pixels)) == [(0, 2, corner[2])]


def test_a_line_that_comes_back_has_two_spans(tmp_path, read):
    path = slides_video(tmp_path / "v.mp4", [(3, ["Agenda"]), (5, ["Questions"]), (3, ["Agenda"])], SMALL)
    assert read(path) == [(0, 3, "Agenda"), (3, 8, "Questions"), (8, 11, "Agenda")]


def test_a_pointer_does_not_break_a_line(tmp_path, read):
    text = "The backup finished at 03:15 today"
    places = [(500, 150)] * 6 + [(x, 42) for x in range(50, 300, 40)] + [(130, 44)] * 10 + [(500, 150)] * 6
    path = write_video(tmp_path / "v.mp4", [slide([text], SMALL, pointer=place) for place in places], fps=2)
    assert read(path) == [(0, 14.5, text)]


def test_a_pointer_that_touches_the_end_of_a_line_does_not_hide_it(tmp_path, read):
    text = "The network depends on training and release"
    path = slides_video(tmp_path / "v.mp4", [(3, [text])], SMALL, pointer=(495, 54))
    assert read(path) == [(0, 3, text)]


def test_typing_gives_one_line(tmp_path, read):
    text = "git push origin release"
    slides = [(1, []), *((0.5, [text[:keys]]) for keys in range(2, len(text), 2)), (4, [text])]
    ((start, end, found),) = read(slides_video(tmp_path / "v.mp4", slides, SMALL, face=MONO, dark=True))
    assert (found, end) == (text, 10.5)
    assert 1 <= start <= 2.5


def test_scrolled_lines_keep_their_spans_and_are_not_read_again(tmp_path, read, calls):
    log = [f"copied {count} rows" for count in (315, 316, 742, 748, 951)]
    path = slides_video(tmp_path / "v.mp4", [(3, log[top : top + 3]) for top in range(3)], SMALL, face=MONO)
    assert read(path) == [(0, 3, log[0]), (0, 6, log[1]), (0, 9, log[2]), (3, 9, log[3]), (6, 9, log[4])]
    assert len(calls[1]) < 9


def test_a_sign_is_followed_by_a_moving_camera_at_a_bounded_cost(tmp_path, read, calls, rng):
    wall = rng.integers(0, 256, (20, 50, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    wall[120:220, 350:650] = slide([(20, 30, "Platform 12")], (300, 100), pixels=36)
    pictures = [wall[step + 60 : step + 252, 10 * step : 10 * step + 640] for step in range(24)]
    assert read(write_video(tmp_path / "v.mp4", pictures, fps=2)) == [(0, pytest.approx(12, abs=1), "Platform 12")]
    assert len(calls[0]) <= 7


def test_texture_gives_no_lines(tmp_path, read, rng):
    pictures = [rng.integers(0, 256, (24, 80, 3), np.uint8).repeat(8, 0).repeat(8, 1) for _ in range(4)]
    assert read(write_video(tmp_path / "v.mp4", pictures, fps=1)) == []


def test_a_resumed_run_gives_the_same_lines(tmp_path, extractor, monkeypatch):
    monkeypatch.setattr(screen, "BLOCK_SECONDS", 6.0)
    slides = [(5, ["Café menu", "Soup of the day"]), (7, ["Café menu", "Table 14"]), (8, ["Café menu", "Table 15"])]
    file = VideoFile.of(slides_video(tmp_path / "v.mp4", slides, SMALL))
    blocks = list(extractor.blocks(file, ()))
    assert [block.until for block in blocks] == [last_mark(block.rows)[0] for block in blocks] == [6, 12, 18, 20]
    whole = [block.rows for block in blocks]
    expected = [(0, 20, "Café menu"), (0, 5, "Soup of the day"), (5, 12, "Table 14"), (12, 20, "Table 15")]
    for kept in (1, 2, 4):
        assert lines_in([*whole[:kept], *(block.rows for block in extractor.blocks(file, whole[:kept]))]) == expected


def test_a_check_loads_no_model():
    (extractor := fresh()).check()
    assert pickle.loads(pickle.dumps(extractor))._ocr is None


def test_a_file_that_has_gone_is_a_bad_video(tmp_path, extractor):
    file = VideoFile.of(slides_video(tmp_path / "v.mp4", [(1, [])], SMALL))
    file.video.path.unlink()
    with pytest.raises(BadVideo, match=r"v\.mp4"):
        list(extractor.blocks(file, ()))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(TimespotError, match=r"install.*\[screen\]"):
        fresh().check()
