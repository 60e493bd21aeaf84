"""Fits the weights with which zero-shot bounds a moment, and checks them by leaving out one whole set at a time."""

from dataclasses import asdict, fields

import numpy as np
from scipy.optimize import minimize

from footage_sets import open_sets, print_table
from timespot.core.spans import iou
from timespot.search.zero_shot import bounds
from timespot.search.zero_shot.method import ZeroShot, zero_shot
from timespot.store.folder import LibraryFolder

SHARES = {"kitchen": 1, "charades": 1, "activities": 1, "fixed": 0.4, "reel": 1, "objects": 0.3}
TERMS = [field.name for field in fields(bounds.Weights)]
SHARPNESS = 6  # the loss is -log E[exp(SHARPNESS × IoU)]
SECOND_PEAK = 0.25  # the weight of the best peak inside the truth, where the real peak lies elsewhere
RIDGE = 0.01
MOST_SPANS = 2500


class Examples:
    """For each label, the spans, terms and IoUs around the highest peak and around the best true row."""

    def __init__(self, footage):
        folder, grounder = LibraryFolder(footage.library.path), zero_shot(footage.library.encoder)
        videos = {
            name: grounder.prepare(folder.pictures.features(folder.videos.named(name))) for name in footage.durations
        }
        self.footage, self.videos, tables, rng = footage, videos, [], np.random.default_rng(0)
        for row in footage.labels:
            video, (text,) = videos[row["video"]], grounder.text.embed([row["text"]])
            fits, truths = grounder.fits(video, text), footage.truths[row["video"], row["text"]]
            true = np.concatenate([video.features.rows_in(span) for span in truths])
            for rank, at in enumerate(dict.fromkeys([fits.argmax(), true[fits[true].argmax()]])):
                low, peak = grounder.peak(video, grounder.aim(text), at, np.ones(len(fits), bool))
                spans, terms = bounds.span_terms(peak)
                overlaps = iou(video.features.seconds(low + spans)[:, None], truths).max(1)
                if overlaps.max() > 0.3:
                    tables.append((*sampled(spans, terms, overlaps, rng), SECOND_PEAK if rank else 1))
        terms, overlaps, stands_for, weights = zip(*tables, strict=True)
        self.sizes, self.weights = np.array([len(each) for each in overlaps]), np.array(weights) / sum(weights)
        self.terms, self.base = np.concatenate(terms), np.log(np.concatenate(stands_for))
        self.rewards = np.exp(SHARPNESS * np.concatenate(overlaps))

    def loss(self, weights):
        firsts, log_odds = self.sizes.cumsum() - self.sizes, self.terms @ weights + self.base
        odds = np.exp(log_odds - np.maximum.reduceat(log_odds, firsts).repeat(self.sizes))
        plain, rewarded = np.add.reduceat(odds, firsts), np.add.reduceat(odds * self.rewards, firsts)
        slopes = (self.weights / plain).repeat(self.sizes) - self.rewards * (self.weights / rewarded).repeat(self.sizes)
        return self.weights @ np.log(plain / rewarded), (odds * slopes) @ self.terms

    def miou(self, weights):
        grounder, fits = ZeroShot(self.footage.library.encoder, weights=weights), []
        for row in self.footage.labels:
            (answer,) = grounder.ground(self.videos[row["video"]], grounder.text.embed([row["text"]]), 1)
            fits.append(self.footage.iou(row, answer.spans[0]))
        return f"{100 * np.mean(fits):.1f}"


def sampled(spans, terms, overlaps, rng):
    """Long spans are many and alike, so a sample stands for them."""
    chances = np.minimum(1, np.maximum(15 / np.diff(spans)[:, 0], overlaps**4) ** 2 + terms["change"] ** 4)
    chances = chances if len(spans) > MOST_SPANS else np.ones(len(spans))
    kept = rng.random(len(spans)) < chances
    return np.column_stack([terms[name][kept] for name in TERMS]), overlaps[kept], 1 / chances[kept]


def fit(examples):
    scales = np.array([0.2 if name == "change" else 1 for name in TERMS])  # a cosine; the others are near 1
    shares = np.array([SHARES[each.footage.name] for each in examples])

    def loss(scaled):
        values, slopes = zip(*(each.loss(scaled / scales) for each in examples), strict=True)
        mean, slope = np.average(values, weights=shares), np.average(slopes, axis=0, weights=shares) / scales
        return mean + RIDGE * scaled @ scaled / 2, slope + RIDGE * scaled

    return bounds.Weights(*(minimize(loss, np.zeros(len(TERMS)), jac=True, tol=2e-3).x / scales).round(2).tolist())


if __name__ == "__main__":
    every = [Examples(footage) for footage in open_sets(__doc__, list(SHARES))]
    fitted = fit(every)
    print(asdict(fitted))
    rows = {
        "The weights in use": lambda each: bounds.WEIGHTS,
        "Fitted to all": lambda each: fitted,
        "Fitted to the other sets": lambda each: fit([other for other in every if other is not each]),
    }
    print_table("mIoU", {name: {e.footage.name: e.miou(weights(e)) for e in every} for name, weights in rows.items()})
