"""What notes add to the evidence for a list of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.grounder import StepEvidence
from timespot.core.rows import Features
from timespot.search.by_example.spans import SpanTerms
from timespot.search.by_example.target import LEAST_SAY
from timespot.search.by_example.template import centred, templates
from timespot.search.notes.notebook import Notebook
from timespot.search.steps.placing import PRIOR, blank_evidence


@dataclass(frozen=True)
class Taught:
    inside: float = 3.5
    """Log-odds of a step of typical length, for each standard deviation of its rows' likeness to its examples."""
    level: float = 0.6
    """The likeness from which a row is a gain."""


TAUGHT = Taught()


def with_notes(notebook: Notebook, features: Features, sentences: Sequence[str]) -> StepEvidence:
    """Each step's own template counts as far as it has a say in this video."""
    zero_shot, targets = notebook.zero_shot, list(map(notebook.target, sentences))
    if zero_shot:
        untaught = zero_shot.step_evidence(features, zero_shot.text.embed(sentences))
    else:
        untaught = blank_evidence(features, len(sentences))
    features = untaught.features
    says = np.array([np.quantile(target.say(features), 0.9) for target in targets])
    if not (known := np.flatnonzero(says >= LEAST_SAY).tolist()):
        return untaught
    rows, edges = centred(features, notebook.usual), np.arange(len(features) + 1)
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
    changed = replace(untaught, inside=inside, begins=begins, ends=ends, typical=typical, skipped=skipped)
    return replace(changed, plausible=max(untaught.plausible, float(says.mean())))
