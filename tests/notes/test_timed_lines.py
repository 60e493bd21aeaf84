"""Notes jotted one to a line."""

import pytest

from support.notes import read
from timespot.notes.files import read_notes
from timespot.notes.written import Frames


@pytest.mark.parametrize(
    "form",
    ["{} {}", "[{}] {}", "({}) {}", "- {} – {}", "{}: {}", "* **{}** {}", "1. {} - {}", "{}\t{}", "{}\n{}", "{} | {}",
     "[{}](https://example.com/?t=5) {}", "{1} - {0}", "• {1} ({0})", "walk.mp4 {} {}", "{}, {}"],
)  # fmt: skip
def test_timed_lines(tmp_path, form):
    lines = [("0:05", "I pick it up"), ("1:02:03", "2 eggs go in"), ("01:10.5", "café")]
    text = "".join(form.format(*line) + "\r\n" for line in lines)
    assert read(tmp_path, "walk.txt", text) == [(5, "I pick it up"), (3723, "2 eggs go in"), (70.5, "café")]


def test_timed_lines_with_spans_commas_and_headings(tmp_path, caplog):
    text = "My walk\n\n0:05-0:09 take 1, 2, go\n  and on\n## day two.mp4\n[00:10.000 --> 00:12.000]  b\n1m30s c\n"
    text += "0:20 - 10 eggs\n00:00:05;02 d\n00:00:07,500 e\n"
    expected = [(5, 9, "take 1, 2, go and on"), (10, 12, "b"), (90, "c"), (20, "10 eggs")]
    assert read(tmp_path, "walk.txt", text) == [*expected, (Frames(0, "00:00:05;02"), "d"), (7.5, "e")]
    assert [note.video for note in read_notes(tmp_path / "walk.txt")][:2] == [tmp_path / "walk.txt", "day two.mp4"]
    assert "line 1: there is no time" in caplog.text
