import json

import numpy as np
import pytest
from scipy import stats

import timespot
from support.steps import write_lines
from timespot import TimespotError


def files(folder, truths, predictions):
    labels = [{"id": n, "video": "v", "text": "x", "spans": spans, "duration": 100} for n, spans in enumerate(truths)]
    answers = [{"id": n, "video": "v", "moments": moments} for n, moments in enumerate(predictions)]
    return write_lines(folder / "p.jsonl", answers), write_lines(folder / "a.jsonl", labels)


def test_ego4d_is_strict_and_a_missing_prediction_is_a_miss(tmp_path, cli):
    truths = [[[10, 20]], [[30, 40]], [[50, 50]], [[70, 80]]]
    predictions, labels = files(tmp_path, truths, [[[10, 15], [10, 19]], [[0, 5], [31, 40]], [[49, 51], [0, 1]]])
    scores = cli("evaluate", predictions, "--annotations", labels, "--json", "--plot", tmp_path / "p.png").json
    assert (scores["protocol"], scores["queries"], scores["missing"]) == ("ego4d", 4, 1)
    assert scores["metrics"].items() >= {"R1@0.3": 25, "R5@0.3": 50, "R1@0.5": 0, "R5@0.5": 50, "mIoU": 12.5}.items()
    assert (tmp_path / "p.png").stat().st_size


def test_qvhighlights_is_inclusive_and_each_window_is_claimed_once(tmp_path):
    made = files(tmp_path, [[[0, 10], [50, 60]]], [[[0, 5, 0.9], [0, 6, 0.8], [50, 60, 0.7]]])
    metrics = timespot.evaluate(*made, protocol="qvhighlights").metrics
    assert (metrics["R1@0.5"], metrics["R1@0.55"]) == (100, 0)
    assert (metrics["mAP@0.5"], metrics["mAP@0.7"]) == pytest.approx((100 * (1 + 2 / 3) / 2, 100 / 6))


def test_climer_and_mad_report_their_own_metrics(tmp_path):
    made = files(tmp_path, [[[0, 10]]], [[[0, 4]] + [[90, 91]] * 8 + [[0, 10]]])
    assert timespot.evaluate(*made, protocol="climer").metrics["mR"] == pytest.approx(200 / 3)
    assert timespot.evaluate(*made, protocol="mad").metrics.items() >= {"R5@0.5": 0, "R10@0.5": 100}.items()


def test_conflicting_predictions_are_refused(tmp_path):
    predictions, labels = files(tmp_path, [[[0, 10]]], [])
    write_lines(predictions, [{"id": 0, "moments": [[0, 1]]}, {"id": "0", "moments": [[0, 10]]}])
    with pytest.raises(TimespotError, match="two different predictions"):
        timespot.evaluate(predictions, labels)


TEMPLATE = "People: When did I talk to or interact with person with role X?"


def runs(folder, hits, per_video=5):
    """Files of one name, each in a folder of its own. Videos are cut into clips, one for each query."""
    labels = [
        {"id": n, "video": f"c{n}", "source_video": f"v{n // per_video}", "start": 0, "end": 20 if n % 2 else 5}
        | {"text": "word " * (6 if n < 10 else 5), "template": TEMPLATE}
        for n in range(len(hits[0]))
    ]
    paths = [folder / f"run{number}" / "val.jsonl" for number in range(len(hits))]
    for path, own in zip(paths, hits, strict=True):
        path.parent.mkdir()
        spans = [[0, row["end"]] if hit else [50, 60] for row, hit in zip(labels, own, strict=True)]
        write_lines(path, [{"id": n, "moments": [span]} for n, span in enumerate(spans)])
    return paths, write_lines(folder / "a.jsonl", labels)


def test_intervals_resample_whole_videos_in_pairs_as_scipy_does(tmp_path, rng):
    first = rng.random(200) < rng.beta(0.5, 0.5, 40).repeat(5)
    second = first | (rng.random(200) < 0.1)
    paths, labels = runs(tmp_path, [first, second])
    one, other = timespot.evaluate_many(paths, labels)
    level = 1 - 2 * stats.norm.cdf((40 / 39) ** 0.5 * stats.t.ppf(0.025, 39))
    for found, values in ((one.intervals, first), (other.difference_intervals, second & ~first)):
        means = 100 * values.reshape(40, 5).mean(1)
        theirs = stats.bootstrap([means], np.mean, confidence_level=level, method="percentile", random_state=rng)
        low, high = theirs.confidence_interval
        assert found["R1@0.5"] == pytest.approx((low, high), abs=0.6 + 0.04 * (high - low))
    assert (one.videos, one.differences, one.difference_intervals) == (40, {}, {})
    assert other.differences["mIoU"] == pytest.approx(100 * (second.mean() - first.mean()))
    assert other.difference_intervals["mIoU"][0] > 0 and other.intervals["mIoU"][0] < one.intervals["mIoU"][1]
    assert other.intervals == timespot.evaluate(paths[1], labels).intervals
    assert other.intervals != timespot.evaluate(paths[1], labels, seed=1).intervals


def test_groups_have_their_own_differences_and_few_videos_no_interval(tmp_path):
    _, other = timespot.evaluate_many(*runs(tmp_path, [[0] * 60, [0, 1] * 30]))
    words, lengths = other.breakdowns["query length"], other.breakdowns["moment length"]
    assert {name: (group.queries, group.videos) for name, group in words.items()} == {
        "1-5 words": (50, 10),
        "6-10 words": (10, 2),
    }
    assert words["6-10 words"].differences["mIoU"] == 50 and words["1-5 words"].intervals
    assert words["6-10 words"].intervals == words["6-10 words"].difference_intervals == {}
    assert [group.difference_intervals["R1@0.5"] for group in lengths.values()] == [(0, 0), (100, 100)]
    assert list(other.groups) == ["short (0-10 s)", "middle (10-30 s)", TEMPLATE]


def test_only_metrics_that_both_files_have_are_compared(tmp_path):
    plain, labels = files(tmp_path, [[[0, 10]], [[20, 30]]], [[[0, 10]], [[0, 10]]])
    cone = write_lines(tmp_path / "c.jsonl", [{"id": 0, "moments": [], "windows": [[40, 50], [5, 15]]}])
    _, other = timespot.evaluate_many([plain, cone], labels)
    assert (other.missing, other.metrics["window R1"], other.metrics["window R2"]) == (1, 0, 50)
    assert other.differences["mIoU"] == -50 and "window R1" not in other.differences


def test_the_command_prints_one_table_that_fits_and_tells_files_apart(tmp_path, cli):
    paths, labels = runs(tmp_path, [[0] * 60, [1] * 60])
    command = "evaluate", *paths, "--annotations", labels
    lines = cli(*command, "--protocol", "qvhighlights").out.splitlines()
    assert max(map(len, lines)) <= 100
    assert [line.split()[-1][:4] for line in lines[3:7]] == ["file", "run0", "run1", "diff"]
    assert lines[6].split()[:3] == ["+100.00", "[+100.0,", "+100.0]*"]
    printed = [json.loads(line) for line in cli(*command, "--json").out.splitlines()]
    assert [scores["file"] for scores in printed] == list(map(str, paths))
    assert printed[1]["breakdowns"]["template"][TEMPLATE]["difference_intervals"]["mIoU"] == [100, 100]
    assert cli(*command, "--plot", tmp_path / "p.png").status == cli(*command, "--seed=-1").status == 2
    with pytest.raises(TimespotError, match="at least one file"):
        timespot.evaluate_many([], labels)
