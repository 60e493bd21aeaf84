"""The papers' parts, one by one."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.training import training_set
from timespot.core.encoder import Text
from timespot.core.rows import Features
from timespot.research.datasets.query import Query
from timespot.research.methods.climer.merging import FIRST, SECOND, Merger, natural_counts
from timespot.research.methods.climer.method import threshold_runs
from timespot.research.methods.climer.settings import ClimerSettings
from timespot.research.methods.cone.sampling import negative_window, overlaps, scaled_windows
from timespot.research.methods.detr.losses import match
from timespot.research.methods.detr.network import Attention, DetrSettings
from timespot.research.methods.spotter.losses import coverage
from timespot.research.methods.trainable import Shape, method_class
from timespot.research.training.recipe import load_recipe


def text(rng, words=5, width=8):
    return Text("", rng.normal(size=width).astype(np.float32), rng.normal(size=(words, width)).astype(np.float32))


def narrated(times, rng, width=8, text_width=8):
    """One video of 200 rows, whose first number is the row's own."""
    rows = rng.normal(size=(200, width)).astype(np.float32)
    rows[:, 0] = np.arange(200)
    queries = [Query(str(n), "v", f"step {n}", timestamp=time) for n, time in enumerate(times)]
    return training_set(queries, {"v": Features(rows, 1, 200)}, {q.text: text(rng, width=text_width) for q in queries})


def built(recipe, data, **overrides):
    chosen, words = load_recipe(recipe, overrides), len(data.examples[0].text.vector)
    widths = {"video_width": data.width, "sentence_width": words, "token_width": words}
    shape = Shape(encoder=None, stride=1, sentences="", tokens="", aligned=False, **widths)
    torch.manual_seed(0)
    return method_class(chosen.method).create(chosen.settings, shape, data)


@pytest.mark.parametrize(
    ("rule", "span"), [("halfway", (30, 70)), ("full", (20, 100)), ("fixed", (37, 43)), ("egovlp", (39.5, 40.5))]
)
def test_rough_clips_follow_each_bound_rule(rng, rule, span):
    data = narrated([100, 20, 40], rng)
    assert data.spans(data.examples[1], rng, rule, 6) == (span,)


def test_random_bounds_lie_between_halfway_and_the_neighbour(rng):
    data = narrated([100, 20, 40], rng)
    starts, ends = np.array([data.spans(data.examples[1], rng)[0] for _ in range(300)]).T
    assert (starts.min(), starts.max(), ends.min(), ends.max()) == pytest.approx((20, 30, 70, 100), abs=0.7)


@given(st.integers(1, 80), st.integers(1, 80), st.integers(8, 40), st.integers(0, 99))
def test_merged_clips_fit_their_segment(first, second, size, seed):
    counts = natural_counts(first, second, size, np.random.default_rng(seed))
    assert sum(counts) == min(size, first + second) and 1 <= counts[0] <= first and 1 <= counts[1] <= second


@given(st.sampled_from(["natural", "stretch"]), st.integers(0, 999), st.sampled_from([3, 17]))
def test_a_merged_segment_labels_each_row_with_its_own_clip(merging, seed, spacing):
    rng = np.random.default_rng(seed)
    data = narrated(np.arange(1, 12) * spacing, rng)
    merger, first = Merger(data, ClimerSettings(merging=merging, bounds="full"), rng), data.examples[0]
    second = merger.other([first])
    negative = merger.other([first, second])
    rows, owners = merger.segment(first, second, negative)
    assert len(rows) == 20 and second.position >= 4 and negative.position not in (0, second.position)
    assert np.ptp(np.flatnonzero(owners == FIRST)) == (owners == FIRST).sum() - 1
    for owner, example in ((FIRST, first), (SECOND, second)):
        assert all(example.between.start <= row + 0.5 <= example.between.end for row in rows[owners == owner, 0])


def test_climer_ranks_runs_by_their_peak():
    found, peaks = threshold_runs(np.array([0.1, 0.2, 0.8, 0.9, 0.75, 0.3, 0.85, 0.1]), 0.8)
    assert found.tolist() == [[2, 5], [6, 7]] and peaks.tolist() == [0.9, 0.85]
    assert threshold_runs(np.ones(3), 0.8)[0].tolist() == [[0, 3]]


@given(st.integers(1, 400), st.integers(2, 90), st.floats(0, 1), st.floats(0, 1))
def test_cones_training_windows(rows, length, a, b):
    span, rng = np.sort([a * rows, b * rows]), np.random.default_rng(0)
    for window in scaled_windows(rows, length, span, rng):
        assert 0 <= window[0] < window[1] <= rows
        assert overlaps(window[None], span[None]) >= min(np.diff(window), np.diff(span)) - 2
    apart = negative_window(rows, length, span[None], rng)
    assert apart is None or overlaps(apart[None], span[None]) <= 0


def test_several_true_windows_get_a_slot_each():
    slots, true = torch.tensor([[[0.8, 0.1], [0.5, 0.1], [0.2, 0.1]]]), torch.tensor([[[0.2, 0.1], [0.75, 0.1]]])
    _, slot, target = match(torch.zeros(1, 3, 2), slots, true, torch.ones(1, 2, dtype=torch.bool))
    assert dict(zip(slot.tolist(), target.tolist(), strict=True)) == {0: 1, 2: 0}


def test_the_decoders_short_cut_is_ordinary_attention():
    torch.manual_seed(0)
    attention, mask = Attention(DetrSettings(width=16, heads=4)).eval(), torch.arange(9) < torch.tensor([[9], [4]])
    inputs = torch.randn(2, 3, 16), torch.randn(2, 3, 16), torch.randn(2, 9, 16), torch.randn(2, 9, 16), mask
    torch.testing.assert_close(attention.from_few(*inputs), attention(*inputs))


def test_coverage_sums_the_spans_over_each_row():
    weights = torch.zeros(1, 5, 2)
    weights[0, 1, 0], weights[0, 2, 1] = 0.25, 0.75
    assert coverage(weights, torch.tensor([2, 3])).tolist() == [[0, 0.25, 1, 0.75, 0.75]]


SMALL_ATTENTION = {"conditioning": "attention", "blocks": 2, "width": 16}
VARIANTS = [
    *(("climer", SMALL_ATTENTION | {"attention": kind}) for kind in ("joint", "alternating")),
    *(("climer", {"merging": merging, "balance": "beta", "hard_negatives": False}) for merging in ("stretch", "none")),
    *(("cone", {"contrast": contrast, "multi_scale": True, "window": 30}) for contrast in ("softmax", "none")),
    ("cone", {"adapter": False, "fine_ranking": False, "guided": False, "window": 30}),
    ("moment-detr", {}),
    ("vslnet", {}),
    ("spotter", {"depths": [0]}),
]


@pytest.mark.parametrize(("recipe", "overrides"), VARIANTS)
def test_each_variant_trains_and_answers_alone_as_in_a_batch(rng, monkeypatch, recipe, overrides):
    monkeypatch.setattr("timespot.research.methods.trainable.cpu_has_bf16", lambda: False)
    data = narrated(np.arange(1, 12) * 17, rng)
    model = built(recipe, data, **overrides)
    sum(model(model.batch(data, model.units(data)[:4], rng, 99)).values()).backward()
    gradients = torch.cat([p.grad.flatten() for p in model.parameters() if p.grad is not None])
    assert gradients.isfinite().all() and gradients.any()
    texts = [text(rng, 2), text(rng, 9)]
    for rows in (1, 2, 29, 30, 31, 200):
        video = model.eval().prepare(Features(rng.normal(size=(rows, 8)), 1, rows))
        (alone,), (batched, _) = model.answer(video, texts[:1], 3), model.answer(video, texts, 3)
        assert alone.scores[0] == pytest.approx(batched.scores[0], abs=1e-4)
        assert (alone.spans >= 0).all() and (alone.spans <= rows).all() and (np.diff(alone.spans) >= 0).all()


@pytest.mark.parametrize(
    ("recipe", "width", "millions"),
    [("climer-ego4d", 1536, 126.46), ("climer-epic", 1024, 66.65), ("cone-ego4d", 256, 4.55), ("cone-mad", 512, 4.94)],
)
def test_the_paper_size_recipes_build_and_take_a_step(rng, recipe, width, millions):
    data = narrated(np.arange(1, 12) * 17, rng, width, 768)
    model = built(recipe, data)
    assert sum(p.numel() for p in model.parameters()) / 1e6 == pytest.approx(millions, abs=0.01)
    sum(model(model.batch(data, data.examples[:2], rng, 99)).values()).backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)


def test_cone_reports_moments_longer_than_its_window(rng, caplog):
    built("cone", narrated([10, 20, 150], rng), window=30)
    assert "2 of 3 training moments are longer than the 30 s window" in caplog.text
