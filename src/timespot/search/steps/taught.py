"""What notes add to the evidence for a list of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.rows import Features
from timespot.search.by_example.brief import Brief
from timespot.search.by_example.method import BLENDING
from timespot.search.by_example.resemblance import same_setting
from timespot.search.by_example.spans import WEIGHTS, SpanTerms
from timespot.search.by_example.template import centred, templates
from timespot.search.steps.placing import StepEvidence


@dataclass(frozen=True)
class StepWeights:
    """Chosen on the kitchen set and CaptainCook4D's training videos."""

    inside: float = 2.0
    """Log-odds of a step of typical length, for each standard deviation of its rows' likeness to its examples."""
    level: float = 0.6
    """The likeness from which a row is a gain."""
    trend: float = 1.2
    """Log-odds for each standard deviation by which the picture changes during a step as it did in its examples."""
    bounds: float = 0.8
    """The share of the span model's terms for a start and for an end that counts. The list's order says much of it."""
    own_length: float = 0.8
    """How much the examples' length counts, against an equal share of the video."""
    spread: float = 0.55
    """This and the next two are as in `StepEvidence`, for features that zero-shot cannot read."""
    pause: float = 2.0
    skipped: float = -4.0
    busy: float = 0.8
    """The share of such a video that its steps are taken to fill."""


STEP_WEIGHTS = StepWeights()


def blank_evidence(features: Features, steps: int) -> StepEvidence:
    """Knows only that the steps share out the video, if they are about it at all."""
    weights, rows = STEP_WEIGHTS, len(features)
    typical, skipped = np.full(steps, weights.busy * rows / steps), np.full(steps, weights.skipped)
    cues = np.zeros((steps, rows + 1))
    return StepEvidence(features, cues[:, 1:], cues, cues, typical, weights.spread, skipped, weights.pause, 0.0)


def with_notes(untaught: StepEvidence, briefs: Sequence[Brief]) -> StepEvidence:
    """Each step's own template counts as far as it has a say in this video."""
    weights, features = STEP_WEIGHTS, untaught.features
    says = np.array(
        [np.quantile(brief.say(features), 0.9) * (1 if brief.zero_shot else brief.support) for brief in briefs]
    )
    known = np.flatnonzero(says >= BLENDING.least_say).tolist()
    if not known:
        return untaught
    rows, edges = centred(features, briefs[0].usual), np.arange(len(features) + 1)
    names = "inside", "begins", "ends", "typical", "skipped"
    inside, begins, ends, typical, skipped = (np.array(getattr(untaught, name), np.float32) for name in names)
    for step, template in zip(known, templates([briefs[step].examples for step in known]), strict=True):
        terms, say, length = SpanTerms(features, rows, template), says[step], template.seconds / features.stride
        doubt = say * (1 - briefs[step].trust)
        inside[step] *= 1 - doubt
        inside[step] += say * weights.inside * (terms.likeness.inside - weights.level) / length
        cues = sum(getattr(WEIGHTS, name) * np.array(both) for name, both in terms.at_bounds(edges).items())
        cues += weights.trend * np.array(terms.trend_at_bounds(edges))
        begins[step], ends[step] = (1 - say) * np.array([begins[step], ends[step]]) + say * weights.bounds * cues
        typical[step] *= (length / typical[step]) ** (say * weights.own_length)
        skipped[step] = (1 - doubt) * skipped[step] + doubt * weights.skipped
    seen_before = float(np.sum([says[step] * _familiarity(briefs[step], features) for step in known])) / len(briefs)
    changed = replace(untaught, inside=inside, begins=begins, ends=ends, typical=typical, skipped=skipped)
    return replace(changed, plausible=max(untaught.plausible, seen_before))


def _familiarity(brief: Brief, features: Features) -> float:
    """From 0 to 1: whether the step itself is noted, in footage like this. Zero-shot may not know its words."""
    return brief.leads * (np.quantile(same_setting(features, brief.settings), 0.9) if brief.zero_shot else 1)
