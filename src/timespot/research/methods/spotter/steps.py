"""Spotter's scores as evidence for a list of steps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from timespot.core.grounder import StepEvidence
from timespot.core.rows import Features


@dataclass(frozen=True)
class StepWeights:
    """Chosen on CaptainCook4D val, for models trained from spans and from timestamps alike."""

    naming: float = 0.3
    """Log-odds for each unit of a row's log-probability of belonging to the step. Neighbouring rows are alike."""
    floor: float = -6.0
    """That log-probability is taken to be at least this, so that no one row rules a step out."""
    bar: float = -4.5
    """A row whose log-probability is below this is more likely a pause."""
    fused: float = 0.5
    """The weight of the fusion network's score for lying inside."""
    own_length: float = 0.75
    """How much the network's length for a step counts, against an equal share of the video."""
    spread: float = 0.5
    """This and the next are as in `StepEvidence`."""
    pause: float = 2.0
    skipped: float = 0.5
    """Log-odds of a skip, against a start and an end at ordinary edges. Those cost more in a sharper network."""
    looks: float = 3.0
    """Log-odds of a row for each unit of `Looks.evidence`, in a model that has it."""
    beside_looks: float = 0.4
    """The share of the networks' evidence for a row that then counts. They are too sure of a new video."""


WEIGHTS = StepWeights()


def step_evidence(
    features: Features, naming: np.ndarray, fused: np.ndarray, priors: np.ndarray, lengths: np.ndarray
) -> StepEvidence:
    """From (steps, rows) log-probabilities, the (steps, 3, rows) of `Network.fuse`, and (steps, lengths) priors."""
    weights, (steps, rows) = WEIGHTS, naming.shape
    above = np.logaddexp(naming, weights.floor) - weights.bar
    share = max(1, (above.max(0) > 1).sum() / steps)
    own = np.exp(softmax(priors, axis=1) @ np.log(lengths))
    cues = fused[:, 1:] - logsumexp(fused[:, 1:], axis=2, keepdims=True) + np.log(rows)
    return StepEvidence(
        features,
        inside=weights.naming * above + weights.fused * fused[:, 0],
        begins=np.pad(cues[:, 0], ((0, 0), (0, 1))),
        ends=np.pad(cues[:, 1], ((0, 0), (1, 0))),
        typical=own**weights.own_length * share ** (1 - weights.own_length),
        spread=weights.spread,
        skipped=np.full(steps, weights.skipped + 2 * np.median(cues)),
        pause=weights.pause,
    )


def with_looks(evidence: StepEvidence, looks: np.ndarray) -> StepEvidence:
    return replace(evidence, inside=WEIGHTS.beside_looks * evidence.inside + WEIGHTS.looks * looks)
