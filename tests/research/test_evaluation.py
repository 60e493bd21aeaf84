import pytest

import timespot
from support.steps import read_lines, write_lines
from timespot import TimespotError
from timespot.research.evaluation.ensemble import combine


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


@pytest.mark.parametrize(("model", "reversed_share"), [("random", 0), ("random-unsorted", 0.5)])
def test_random_sorts_its_draws_unless_asked(tmp_path, model, reversed_share):
    _, labels = files(tmp_path, [[[0, 10]]] * 500, [])
    timespot.predict(model, labels, tmp_path / "r.jsonl")
    drawn = [start > end for row in read_lines(tmp_path / "r.jsonl") for start, end, _ in row["moments"]]
    assert sum(drawn) / len(drawn) == pytest.approx(reversed_share, abs=0.03 * bool(reversed_share))


def test_the_ensemble_blends_first_answers_that_agree():
    merged = combine([[(10, 20, 1.9), (50, 60, 1.5)], [(11, 21, 1.6), (80, 85, 1.2)], [(40, 44, 2.0), (10, 19, 1.0)]])
    assert [span[:2] for span in merged] == [(10, 20), (40, 44), (50, 60), (80, 85), (80, 85)] and merged[0][2] == 3.5
    assert combine([[(10, 20, 1.9)], [(11, 21, 1.6)], [(13, 21, 1.5)]]) == [(10.5, 20.5, 5.0)] * 5


def test_two_unsure_models_that_agree_outvote_a_sure_one():
    merged = combine([[(10, 20, 0.4), (70, 75, 0.3)], [(11, 21, 0.35)], [(50, 60, 0.9), (30, 35, 0.2)]])
    assert [span[:2] for span in merged[:4]] == [(10, 20), (50, 60), (70, 75), (30, 35)]
    assert [span[2] for span in merged[:4]] == [0.9, 0.9, 0.3, 0.2], "scores fall, for evaluators that sort by them"


def test_the_ensemble_matches_by_id_not_by_line(tmp_path):
    rows = [{"id": "a", "video": "v", "moments": [[0, 4, 0.5]]}, {"id": "b", "video": "v", "moments": [[50, 60, 0.5]]}]
    first, second = write_lines(tmp_path / "1.jsonl", rows), write_lines(tmp_path / "2.jsonl", rows[::-1])
    timespot.ensemble([first, second], tmp_path / "e.jsonl")
    assert [row["moments"][0] for row in read_lines(tmp_path / "e.jsonl")] == [[0, 4, 1], [50, 60, 1]]


def test_conflicting_predictions_are_refused(tmp_path):
    predictions, labels = files(tmp_path, [[[0, 10]]], [])
    write_lines(predictions, [{"id": 0, "moments": [[0, 1]]}, {"id": "0", "moments": [[0, 10]]}])
    with pytest.raises(TimespotError, match="two different predictions"):
        timespot.evaluate(predictions, labels)


def test_mad_says_which_spans_it_uses_and_can_be_converted_to_the_others(tmp_path, cli):
    entry = {"movie": "m", "movie_duration": 60, "sentence": "x", "timestamps": [3, 4], "ext_timestamps": [2, 5]}
    labels, out = write_lines(tmp_path / "MAD_val.json", [{"7": entry}]), tmp_path / "out.jsonl"
    assert "--mad-spans timestamps" in cli("convert", labels, "-o", out).err and read_lines(out)[0]["start"] == 2
    assert "ext_" not in cli("convert", labels, "-o", out, "--mad-spans", "timestamps", "--force").err
    assert read_lines(out)[0]["start"] == 3
