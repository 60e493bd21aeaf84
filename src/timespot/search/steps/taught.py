"""What examples add to the evidence for a list of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.grounder import StepEvidence, logit, sigmoid
from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.search.by_example.method import ByExample
from timespot.search.by_example.spans import SpanTerms
from timespot.search.by_example.target import LEAST_SAY, Target
from timespot.search.by_example.template import centred, templates
from timespot.search.steps.placing import PRIOR


@dataclass(frozen=True)
class Taught:
    inside: float = 3.5
    """Log-odds of a step of typical length, for each standard deviation of its rows' likeness to its examples."""
    level: float = 0.6
    """The likeness from which a row is a gain."""
    plausible: float = 4.0
    """Log-odds that the list is about the video, for each unit of the mean log-odds of its steps' best lookalikes."""
    elsewhere: float = -2.0
    """Log-odds that a step is right where it is placed on none of those."""


TAUGHT = Taught()
_PLACES = 3  # lookalikes of each step


def with_examples(untaught: StepEvidence, targets: Sequence[Target]) -> StepEvidence:
    """Each step's own template counts as far as it has a say in this video."""
    features = untaught.features
    says = _says(features, targets)
    if not (known := np.flatnonzero(says >= LEAST_SAY).tolist()):
        return untaught
    rows, edges = centred(features, targets[0].shown.usual), np.arange(len(features) + 1)
    names = "inside", "begins", "ends", "typical", "skipped"
    inside, begins, ends, typical, skipped = (np.array(getattr(untaught, name), np.float32) for name in names)
    for step, template in zip(known, templates([targets[step].examples for step in known]), strict=True):
        terms, say = SpanTerms(features, rows, template, np.zeros(len(rows))), says[step]
        doubt, length = say * (1 - targets[step].trust), template.seconds / features.stride
        inside[step] = (1 - doubt) * inside[step] + say * TAUGHT.inside * (
            terms.likeness.inside - TAUGHT.level
        ) / length
        cues = terms.at_bounds(edges) + terms.trend_at_bounds(edges)
        begins[step], ends[step] = (1 - say) * np.array([begins[step], ends[step]]) + say * cues
        typical[step] *= (length / typical[step]) ** say
        skipped[step] = (1 - doubt) * skipped[step] + doubt * PRIOR.skipped
    return replace(untaught, inside=inside, begins=begins, ends=ends, typical=typical, skipped=skipped)


def _says(features: Features, targets: Sequence[Target]) -> np.ndarray:
    return np.array([np.quantile(target.say(features), 0.9) for target in targets])


def with_belief(evidence: StepEvidence, targets: Sequence[Target]) -> StepEvidence:
    """A step with notes is as likely where it is placed as a search would find it there. Their setting is no proof."""
    known = np.flatnonzero(_says(evidence.features, targets) > 0.5).tolist()
    if not (grounders := {step: ByExample(targets[step]) for step in known}):
        return evidence
    features, video = evidence.features, next(iter(grounders.values())).prepare(evidence.features)
    rightness = np.full(evidence.inside.shape, np.nan) if evidence.rightness is None else evidence.rightness.copy()
    for step, grounder in grounders.items():
        (answer,), rightness[step] = grounder.ground(video, grounder.text.embed([""]), _PLACES), TAUGHT.elsewhere
        for span, log_odds in zip(answer.spans[::-1], logit(answer.scores[::-1]), strict=True):
            rightness[step, features.rows_in(Span(*span))] = log_odds
    seen, share = TAUGHT.plausible * rightness[list(grounders)].max(1).mean(), len(grounders) / len(rightness)
    plausible = sigmoid(share * seen + (1 - share) * logit(evidence.plausible).clip(-TAUGHT.plausible))
    return replace(
        evidence, rightness=rightness, plausible=float(plausible), is_calibrated=evidence.is_calibrated or share >= 0.5
    )
