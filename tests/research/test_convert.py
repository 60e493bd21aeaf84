import timespot
from support.steps import read_lines, write_lines


def test_the_papers_splits_drop_repeats_from_val_and_test_only(tmp_path):
    rows = [
        {"video": v, "text": text, "timestamp": 1} for v in "abcd" for text in ("opens door", "open the door", "sits")
    ]
    timespot.convert(
        write_lines(tmp_path / "a.jsonl", rows), tmp_path / "b.jsonl", hold_out=(0.25, 0.25), distinct=True
    )
    kept = read_lines(tmp_path / "b.jsonl")
    assert sorted((row["split"], row["text"]) for row in kept if row["split"] != "train") == [
        ("test", "sits"),
        ("val", "sits"),
    ]
    assert len(kept) == 8


def test_mad_says_which_spans_it_uses_and_can_be_converted_to_the_others(tmp_path, cli):
    entry = {"movie": "m", "movie_duration": 60, "sentence": "x", "timestamps": [3, 4], "ext_timestamps": [2, 5]}
    labels, out = write_lines(tmp_path / "MAD_val.json", [{"7": entry}]), tmp_path / "out.jsonl"
    assert "--mad-spans timestamps" in cli("convert", labels, "-o", out).err and read_lines(out)[0]["start"] == 2
    assert "ext_" not in cli("convert", labels, "-o", out, "--mad-spans", "timestamps", "--force").err
    assert read_lines(out)[0]["start"] == 3
