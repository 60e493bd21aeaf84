"""Turning rough timestamps into spans before training."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.training import (
    training_set,
)
from timespot.core.encoder import Text
from timespot.core.rows import Features
from timespot.core.spans import Span, iou
from timespot.research.datasets import Query
from timespot.research.methods.spotter.class_means import estimate_spans, fit_class_means
from timespot.search.notes import alignment as timestamps
from timespot.search.steps.ordering import medians


def evidence(rng, count, rows, scale=1):
    times = np.sort(rng.uniform(0, rows, count))
    return times, scale * rng.normal(size=(count, rows)), scale * rng.normal(size=rows + 1), rng.uniform(1, 4, count)


@given(st.integers(0, 1000), st.integers(1, 6))
def test_two_spans_get_their_median_bounds_over_all_placements(seed, rows):
    times, inside, bounds, typical = evidence(np.random.default_rng(seed), 2, rows)
    tables = [
        timestamps._span_odds(np.arange(rows + 1), times[n], inside[n], bounds, typical[n], timestamps.NARRATOR.spread)
        for n in (0, 1)
    ]
    chances = np.zeros((4, rows + 1))
    for a, b, c, d in itertools.combinations_with_replacement(range(rows + 1), 4):
        pauses = (a > 0) + (c > b) + (d < rows)
        chances[range(4), [a, b, c, d]] += np.exp(
            tables[0][a, b] + tables[1][c, d] + pauses * timestamps.NARRATOR.pause
        )
    assert timestamps.spans_around(times, inside, bounds, typical).ravel() == pytest.approx(medians(chances))


@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 200), st.sampled_from([0.1, 1, 100]))
def test_spans_stay_in_order_however_crowded(seed, count, rows, scale):
    spans = timestamps.spans_around(*evidence(np.random.default_rng(seed), count, rows, scale))
    assert (np.diff([0, *spans.ravel(), rows]) > -1e-6).all()


def cooking(rng, labelled=()):
    """Twelve videos of six steps and as many pauses, so noisy that their changes say little."""
    looks, queries, texts, truths, videos = rng.normal(size=(7, 48)), [], {}, {}, {}
    for video in map(str, range(12)):
        order, lengths = rng.permutation(6), rng.integers(6, 20, 12)
        rows = looks[np.column_stack([order, [6] * 6]).ravel().repeat(lengths)]
        videos[video] = Features(rows + 2 * rng.normal(size=rows.shape), 1, len(rows))
        for step, end, length in zip(order, lengths.cumsum()[::2], lengths[::2], strict=True):
            truths[name := f"{video}/{step}"] = span = Span(end - length, end)
            label = {"spans": (span,)} if video in labelled else {"timestamp": rng.uniform(*span)}
            queries.append(Query(name, video, f"step {step}", **label))
            texts[f"step {step}"] = Text("", np.eye(6, dtype=np.float32)[step], np.zeros((0, 6)))
    return training_set(queries, videos, texts), truths


def test_the_other_videos_show_where_a_step_begins_and_ends(rng):
    data, truths = cooking(rng)
    blind, seeing = (
        np.mean([iou(span, truths[example.query.id]) for example, span in estimate_spans(data, rounds).items()])
        for rounds in (0, 3)
    )
    assert seeing > blind + 0.08


def test_labelled_spans_are_kept_as_they_are(rng):
    data, truths = cooking(rng, labelled={"0", "1"})
    data.label(estimate_spans(data, 1))
    exact = {example.query.video for example in data.examples if example.query.spans[0] == truths[example.query.id]}
    assert exact == {"0", "1"}


def test_class_means_name_the_rows_of_a_step(rng):
    data, truths = cooking(rng, labelled=set(map(str, range(12))))
    scores = fit_class_means(data).evidence(data.features(0).rows, np.eye(6))
    assert [scores[:, slice(*truths[f"0/{step}"])].mean(1).argmax() for step in range(6)] == list(range(6))
