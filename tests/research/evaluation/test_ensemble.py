import timespot
from support.steps import read_lines, write_lines
from timespot.research.evaluation.ensemble import combine


def test_the_ensemble_blends_first_answers_that_agree():
    merged = combine([[(10, 20, 1.9), (50, 60, 1.5)], [(11, 21, 1.6), (80, 85, 1.2)], [(40, 44, 2.0), (10, 19, 1.0)]])
    assert [span[:2] for span in merged] == [(10, 20), (40, 44), (50, 60), (80, 85), (80, 85)] and merged[0][2] == 3.5
    assert combine([[(10, 20, 1.9)], [(11, 21, 1.6)], [(13, 21, 1.5)]]) == [(10.5, 20.5, 5.0)] * 5


def test_the_ensemble_matches_by_id_not_by_line(tmp_path):
    rows = [{"id": "a", "video": "v", "moments": [[0, 4, 0.5]]}, {"id": "b", "video": "v", "moments": [[50, 60, 0.5]]}]
    first, second = write_lines(tmp_path / "1.jsonl", rows), write_lines(tmp_path / "2.jsonl", rows[::-1])
    timespot.ensemble([first, second], tmp_path / "e.jsonl")
    assert [row["moments"][0] for row in read_lines(tmp_path / "e.jsonl")] == [[0, 4, 1], [50, 60, 1]]


def test_two_unsure_models_that_agree_outvote_a_sure_one():
    merged = combine([[(10, 20, 0.4), (70, 75, 0.3)], [(11, 21, 0.35)], [(50, 60, 0.9), (30, 35, 0.2)]])
    assert [span[:2] for span in merged[:4]] == [(10, 20), (50, 60), (70, 75), (30, 35)]
    assert [span[2] for span in merged[:4]] == [0.9, 0.9, 0.3, 0.2], "scores fall, for evaluators that sort by them"
