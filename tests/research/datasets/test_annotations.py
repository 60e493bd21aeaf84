import json

import pytest

import timespot
from support.steps import write_lines
from timespot import TimespotError
from timespot.research.datasets import read_annotations

EPIC = (
    "narration_id,participant_id,video_id,narration_timestamp,start_timestamp,stop_timestamp,start_frame,stop_frame,"
    "narration,verb,verb_class,noun,noun_class,all_nouns,all_noun_classes\n"
)
CLIMER = "video_id,clip_id,narration_ind,video_duration,narration_timestamp,start_frame,end_frame,narration,verb_class,noun_class\n"
NLQ_QUERIES = [{}, {"query": " lift a pan ", "clip_start_sec": 2, "clip_end_sec": 5, "video_start_sec": 602}]
NLQ_CLIP = {
    "clip_uid": "v",
    "video_start_sec": 600,
    "video_end_sec": 660,
    "annotations": [{"annotation_uid": "A", "language_queries": NLQ_QUERIES}],
}
FORMATS = {
    "native.jsonl": {"id": 7, "video": "v", "text": "lift a pan", "start": 2, "end": "0:05"},
    "nlq.json": {"videos": [{"video_uid": "V", "clips": [NLQ_CLIP]}]},
    "epic.csv": EPIC + "v_3,P,v,,00:00:02.00,00:00:05.00,999,9999,lift a pan,lift,2,pan,13,['pan'],[13]\n",
    "climer.csv": CLIMER + 'v,v_7,7,60,3,60,150,"#C lift a\npan #usnure",[],"[4, 7]"\n',
    "cone.jsonl": {"query_id": "A_0", "query": "lift a pan", "video_id": "V", "clip_id": "v", "duration": 60, "timestamps": [2, 5]},
    "groundnlq.jsonl": {"query_id": "A_0", "query": "lift a pan", "video_id": "v", "duration": 60, "timestamps": [[2, 5]]},
    "qvhighlights.jsonl": {"qid": 1, "query": "lift a pan", "vid": "v", "duration": 60, "relevant_windows": [[2, 5]]},
    "charades.txt": "v 2.0 5.0##lift a pan\n",
    "tacos.json": {"v.avi": {"timestamps": [[50, 125]], "sentences": ["lift a pan"], "fps": 25, "num_frames": 1500}},
    "activitynet.json": {"v": {"duration": 60, "timestamps": [[2, 5]], "sentences": [" lift a pan"]}},
    "mad.json": {"7": {"movie": "v", "movie_duration": 60, "sentence": "lift a pan", "timestamps": [3, 4], "ext_timestamps": [2, 5]}},
}  # fmt: skip


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_recognised_and_survives_conversion(tmp_path, name, windows):
    text = FORMATS[name] if isinstance(FORMATS[name], str) else json.dumps(FORMATS[name]) + "\n"
    (tmp_path / name).write_text("\ufeff" * windows + text, newline="\r\n" if windows else "\n")
    (query,) = read_annotations(tmp_path / name).queries
    assert (query.video, query.text, query.spans) == ("v", "lift a pan", ((2, 5),))
    timespot.convert(tmp_path / name, tmp_path / "out.jsonl")
    assert read_annotations(tmp_path / "out.jsonl").queries == [query]


def test_a_class_written_with_a_point_is_one_class(tmp_path):
    (tmp_path / "epic.csv").write_text(FORMATS["epic.csv"].replace("lift,2,", "lift,2.0,"), encoding="utf-16")
    assert read_annotations(tmp_path / "epic.csv").queries[0].verbs == (2,)


def test_a_frame_with_a_thousands_point_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(CLIMER + "v,v_7,7,1600,1203,36.000,36.150,lift a pan,[],[]\n")
    with pytest.raises(TimespotError, match=r"line 2: the frame 36\.150 may have a thousands mark"):
        read_annotations(tmp_path / "a.csv")


def test_narration_passes_are_separate_tracks(tmp_path):
    passes = {
        f"narration_pass_{n}": {"narrations": [{"timestamp_sec": n, "narration_text": "#C C nods #Unsure"}]}
        for n in (1, 2)
    }
    queries = read_annotations(write_lines(tmp_path / "narration.json", [{"V": {"status": "ok", **passes}}])).queries
    assert [(q.text, q.timestamp, q.track[-1]) for q in queries] == [("C nods", 1, "1"), ("C nods", 2, "2")]


def test_each_dropped_or_clamped_row_is_counted(tmp_path, caplog):
    spans = [(1, 2, "train"), (8, 12, "test"), (5, 3, "train"), (11, 12, "train")]
    rows = [{"video": "v", "text": "x", "start": a, "end": b, "split": split, "duration": 10} for a, b, split in spans]
    read = read_annotations(write_lines(tmp_path / "a.jsonl", rows))
    assert [query.spans for query in read.queries] == [((1, 2),), ((8, 10),)]
    assert (caplog.text.count("1 of 4 rows dropped"), caplog.text.count("1 of 4 rows clamped")) == (2, 1)
    assert "share 1 videos" in caplog.text and "ends before it starts" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"video": "v", "text": "a"}\n{"video": "v", "text": "b", "start": 1}', "line 2: a span needs both"),
        (b'{"video": "v", "text": "a"}\n{"video": "v", "text', "line 2: not valid JSON"),
        (b'{"video": "v", "text": "a", "timestamp": NaN}', "line 1: nan is not a time"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not plain text"),
        (b"", "empty"),
        (EPIC.encode(), "no rows under them"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "a.jsonl").write_bytes(content)
    with pytest.raises(TimespotError, match=message):
        read_annotations(tmp_path / "a.jsonl")
