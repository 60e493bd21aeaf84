"""What every method must do."""

import numpy as np
import pytest
import torch

from support.training import built, narrated, text
from timespot.core.rows import Features
from timespot.research.methods.trainable import padded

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
def test_each_variant_trains_and_answers_alone_as_in_a_batch(rng, recipe, overrides):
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
def test_the_paper_size_recipes_have_the_papers_sizes_and_take_a_step(rng, recipe, width, millions):
    data = narrated(np.arange(1, 12) * 17, rng, width, 768)
    with torch.device("meta"):
        assert sum(p.numel() for p in built(recipe, data).parameters()) / 1e6 == pytest.approx(millions, abs=0.01)
    model = built(recipe, data, **{"model.width": 64})
    sum(model(model.batch(data, data.examples[:2], rng, 99)).values()).backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)


def test_a_large_batchs_memory_is_used_again_only_once_nothing_holds_it():
    ones = np.ones((1024, 1024), np.float16)
    kept = padded([ones, ones])[0][1]
    second, _ = padded([2 * ones, 2 * ones])
    address = second.data_ptr()
    del second
    third, mask = padded([3 * ones, 3 * ones[:1]])
    assert third.data_ptr() == address and (kept == 1).all()
    assert third.sum() == 3 * 1024 * 1025 and mask.sum(1).tolist() == [1024, 1]
