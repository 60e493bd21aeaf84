"""Fits how far `steps` believes its placings."""

from unittest import mock

import numpy as np

from fitting.likelihood import fit_logistic
from labels.negatives import negatives
from labels.step_lists import lists_of
from timespot.core.spans import Span
from timespot.search.steps import confidence, untaught
from timespot.search.steps.placing import place_steps
from timespot.search.zero_shot.method import zero_shot

SHARES = {"its own": 0.7, "two absent": 0.1, "a few of its own": 0.15, "this set's": 0.06, "another set's": 0.06}
"""How common each kind of list is taken to be. The last two are other videos' lists."""


def lists_for(footage, every):
    """(kind, video, sentences)."""
    rng, absent = np.random.default_rng(0), [pair for pairs in negatives(footage).values() for pair in pairs]
    texts = {f.name: {v: [row["text"] for row in rows] for v, rows in lists_of(f.labels).items()} for f in every}
    foreign = [each for name in texts if name != footage.name for each in list(texts[name].values())[:4]]
    for video, own in texts[footage.name].items():
        yield "its own", video, own
        yield "a few of its own", video, own[(first := rng.integers(len(own))) : first + rng.integers(1, 4)]
        for other in rng.permutation([other for other in texts[footage.name] if other != video])[:3]:
            yield "this set's", video, texts[footage.name][other]
        for number in rng.permutation(len(foreign))[:1]:
            yield "another set's", video, foreign[number]
        for _ in range(3):
            listed = list(own)
            for text in rng.permutation([text for where, text in absent if where == video])[:2]:
                listed.insert(rng.integers(len(listed) + 1), str(text))
            yield "two absent", video, listed


def is_right(footage, video, text, span):
    return (video, text) in footage.truths and footage.iou({"video": video, "text": text}, span) > 0


def rows_of(footage, lists):
    """For the two models: (terms, outcome, weight). Each set counts as 100 steps."""
    grounder, of_lists, of_steps = zero_shot(footage.library.encoder), [], []
    own = sum(len(texts) for kind, _, texts in lists if kind == "its own")
    for kind, video, texts in lists:
        features, weight = footage.features[video], SHARES[kind] * min(1, 100 / own)
        with mock.patch.object(untaught, "untaught_belief", wraps=confidence.untaught_belief) as belief:
            evidence = grounder.step_evidence(features, grounder.text.embed(texts))
        (fits, things), is_about = belief.call_args.args, not kind.endswith("set's")
        terms = 1, fits.max(1).mean(), things.mean(), confidence.order_evidence(evidence.inside)
        of_lists.append((terms, is_about, 4 * weight))
        for step, span in enumerate(map(Span._make, place_steps(evidence)[0]) if is_about else ()):
            if not np.isnan(span.start):
                fit = fits[step, features.rows_in(span)].max() - fits[step].max()
                best = fits[step].max() - fits.max(1).mean()
                gain = np.arcsinh(evidence.inside[step, evidence.features.rows_in(span)].sum())
                right = is_right(footage, video, texts[step], span)
                of_steps.append(((1, fit, best, things[step] - things.mean(), gain), right, weight))
    return of_lists, of_steps


def fitted(rows):
    of_lists, of_steps = ([row for each in rows for row in each[part]] for part in (0, 1))
    return {
        "LIST": confidence.ListWeights(*fit_logistic(of_lists)),
        "STEP": confidence.StepWeights(*fit_logistic(of_steps)),
    }
