import pytest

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
