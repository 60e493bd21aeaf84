"""Spotter's answers, and the order of sentences."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.training import training_set
from timespot.core.encoder import Text
from timespot.core.grounder import logit
from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.research.datasets import Query
from timespot.research.methods.spotter import order
from timespot.research.methods.spotter.method import Spotter
from timespot.research.methods.spotter.training import coverage
from timespot.research.methods.trainable import Shape
from timespot.research.training.recipe import load_recipe

WIDTH, ROWS = 32, 10
STEPS = ["chop", "wipe", "fry", "wipe again", "serve"]
NAMES = [*STEPS, "sweep"]
TEXTS = {name: Text(name, np.eye(WIDTH, dtype=np.float32)[n], np.zeros((0, WIDTH))) for n, name in enumerate(NAMES)}
LOOKS = dict(zip(NAMES, np.eye(WIDTH)[[0, 1, 2, 1, 4, 5]], strict=True))  # the two wipes look the same


def footage(names, rng):
    rows = np.repeat([LOOKS[name] for name in names], ROWS, axis=0)
    return Features((rows + 0.05 * rng.normal(size=rows.shape)).astype(np.float32), 1, len(rows))


def labelled(videos, rng):
    """Each video is a list of names, which last ROWS seconds each."""
    features = {str(video): footage(names, rng) for video, names in enumerate(videos)}
    queries = [
        Query(f"{video}/{n}", str(video), name, (Span(ROWS * n, ROWS * (n + 1)),))
        for video, names in enumerate(videos)
        for n, name in enumerate(names)
    ]
    return training_set(queries, features, TEXTS)


def untrained(data, *, aligned=False, **overrides):
    widths = {"video_width": WIDTH, "sentence_width": WIDTH, "token_width": 0}
    shape = Shape(encoder=None, stride=1, sentences="", tokens=None, aligned=aligned, **widths)
    torch.manual_seed(0)
    model = Spotter.create(load_recipe("spotter", {"depths": [0, 1]} | overrides).settings, shape, data)
    return model.eval()


def answer(model, features, name):
    return model.ground(model.prepare(features), [TEXTS[name]], 3)[0]


def test_only_sentences_of_several_videos_have_an_order(rng):
    data = labelled([["chop", "fry", "sweep", "sweep"], ["chop", "fry", "serve"], ["fry", "serve"]], rng)
    assert list(order.recurring_sentences(data, 9)) == ["fry", "chop", "serve"]
    assert list(order.recurring_sentences(data, 2)) == ["fry", "chop"]
    assert not order.recurring_sentences(labelled([["chop", "fry"], ["fry"]], rng), 9)


def test_transitions_count_neighbours_and_skip_other_sentences(rng, monkeypatch):
    for name, value in {"_REACH": 2, "_DECAY": 0.5, "_UNORDERED": 0, "_UNSEEN": 0.3}.items():
        monkeypatch.setattr(order, name, value)
    found = order.transition_probabilities(labelled([["chop", "sweep", "fry"]], rng), ["chop", "fry"])
    counts = np.array([[0.1, 1.1, 0.6], [0.1, 0.1, 1.1], [1.1, 0.6, 0.1]])
    assert found == pytest.approx(counts / counts.sum(1, keepdims=True))


def sequences(rows, lengths, first=0):
    """Every list of (sentence, first, stop) moments of two sentences that do not overlap."""
    yield []
    for start in range(first, rows):
        for stop in (start + length for length in lengths if start + length <= rows):
            for rest in sequences(rows, lengths, stop):
                yield from ([(sentence, start, stop), *rest] for sentence in (0, 1))


@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_spans_probability_is_the_sum_over_all_sequences_that_hold_it(seed, rows):
    rng, lengths = np.random.default_rng(seed), np.array([1, 2, 3])
    alone = order.span_odds(rng.normal(size=(2, rows)), rng.normal(size=(2, 2, rows)), np.array([1.0, 2.0]), lengths)
    follows, tables = rng.dirichlet(np.ones(3), 3), [alone.table(n, np.arange(rows)) for n in (0, 1)]
    expected, total = np.zeros((2, rows, 3)), 0
    for moments in sequences(rows, lengths):
        said = [2, *(sentence for sentence, _, _ in moments), 2]
        edges = np.reshape([0, *(edge for _, *span in moments for edge in span), rows], (-1, 2))
        pauses = order._PAUSE * np.count_nonzero(np.diff(edges))
        odds = follows[said[:-1], said[1:]].prod() * np.exp(
            pauses + sum(tables[n][a, b - a - 1] for n, a, b in moments)
        )
        total += odds
        for sentence, start, stop in moments:
            expected[sentence, start, stop - start - 1] += odds
    found = order.in_context(alone, follows)
    assert np.exp([found.table(n, np.arange(rows)) for n in (0, 1)]) == pytest.approx(expected / total)


def test_a_span_that_no_sequence_holds_keeps_the_networks_ranking():
    own = np.array([[0.2, 0.8]])
    found = order.blend(np.log(own) + 5, np.full((1, 2), -np.inf), 0.5)
    assert np.exp(found) == pytest.approx(own * order._UNEXPLAINED**0.5)


@pytest.mark.parametrize("before", [0, 300])
def test_order_tells_apart_two_steps_that_look_the_same(rng, before):
    model, video = untrained(labelled([STEPS] * 6, rng), centre=0), footage(["sweep"] * before + STEPS, rng)
    found = [answer(model, video, name).spans[0] - ROWS * before for name in ("wipe", "wipe again")]
    assert np.array(found) == pytest.approx(np.array([[10, 20], [30, 40]]), abs=2)


def test_a_step_out_of_its_usual_order_is_still_found(rng):
    model = untrained(labelled([STEPS] * 6, rng))
    video = footage(["serve", "chop", "wipe", "fry", "wipe again"], rng)
    assert answer(model, video, "serve").spans[0] == pytest.approx([0, 10], abs=2)


def test_order_leaves_other_sentences_and_every_curve_alone(rng):
    data, video = labelled([STEPS, STEPS, ["sweep"]], rng), footage(NAMES, rng)
    models = untrained(data), untrained(data, order_weight=0)
    assert np.array_equal(*(answer(model, video, "sweep").spans for model in models))
    assert np.array_equal(*(answer(model, video, "wipe").curve for model in models))
    assert [settings.order_weight for settings in models[0].alternatives] == [0.7, 0]


@pytest.mark.parametrize(("videos", "ordered"), [([STEPS] * 2, 5), ([STEPS * 2], 0), ([STEPS[:2], STEPS[2:]], 0)])
def test_order_is_left_out_where_the_data_cannot_teach_it(rng, videos, ordered):
    data = labelled(videos, rng)
    model = untrained(data)
    assert model.settings.order == ordered
    assert all(loss.isfinite() for loss in model(model.batch(data, model.units(data)[:2], rng, 0)).values())
    assert answer(model, Features(np.ones((1, WIDTH)), 1, 1), "fry").spans.tolist() == [[0, 1]]


def test_the_likeness_of_a_released_model_names_rows(rng):
    model = untrained(labelled([STEPS] * 6, rng), order=0)
    model.likeness.fill_(10)
    curve = answer(model, footage(STEPS, rng), "fry").curve
    assert np.flatnonzero(curve[:, 1] > 0.5).tolist() == list(range(20, 30))


@pytest.mark.parametrize(("aligned", "likeness"), [(False, 0), (False, 10), (True, 10)])
def test_the_keys_hold_all_of_a_rows_score(rng, aligned, likeness):
    model, video = untrained(labelled([STEPS] * 3, rng), aligned=aligned), footage(STEPS[:4], rng)
    model.likeness.fill_(likeness)
    products = model.keys(video)[1] @ model.query_vector(TEXTS["fry"])
    pooled = logit(answer(model, video, "fry").curve[:, 1]).reshape(-1, 4).mean(1)
    assert products / 2 + np.log(5) == pytest.approx(pooled, abs=1e-2)


def test_coverage_sums_the_spans_over_each_row():
    weights = torch.zeros(1, 5, 2)
    weights[0, 1, 0], weights[0, 2, 1] = 0.25, 0.75
    assert coverage(weights, torch.tensor([2, 3])).tolist() == [[0, 0.25, 1, 0.75, 0.75]]


def test_a_released_models_likeness_is_kept_in_fine_tuning(rng):
    data = labelled([STEPS] * 3, rng)
    plain = untrained(data)
    weights = {name: tensor for name, tensor in plain.state_dict().items() if name != "likeness"}
    released = Spotter.from_stored(plain.settings.model_dump() | {"likeness": 10.0}, plain.shape, weights)
    tuned = Spotter.continuing(released, plain.settings, plain.shape, data).eval()
    batch = tuned.batch(data, [0, 1], rng, 0)
    assert tuned.state_dict()["likeness"] == 10 and tuned(batch)["rows"] < plain(batch)["rows"]
