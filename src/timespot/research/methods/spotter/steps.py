"""Spotter's scores as evidence for a list of steps."""

import numpy as np
from scipy.special import log_softmax

from timespot.core.grounder import StepEvidence
from timespot.core.rows import Features

# Chosen on CaptainCook4D's validation videos, for models trained from spans and from timestamps alike.
_NAMING = 0.3  # log-odds for each unit of a row's log-probability of belonging to the step. Neighbours are alike.
_FLOOR = -6.0  # that log-probability is taken to be at least this, so that no one row rules a step out
_BAR = -4.5  # a row whose log-probability is below this is more likely a pause
_FUSED = 0.5  # the weight of the fusion network's score for lying inside
_OWN_LENGTH = 0.75  # how much the network's length for a step counts, against an equal share of the video
_SPREAD, _PAUSE = 0.5, 2.0  # as in `StepEvidence`
_SKIPPED = 0.5  # log-odds of a skip, against a start and an end at ordinary edges. A sharper network asks more there.
_MEANS = 3.0  # log-odds of a row for each unit of `ClassMeans.evidence`
_BESIDE_MEANS = 0.4  # the share of the networks' evidence that then counts. They are too sure of a new video.


def step_evidence(
    features: Features, naming: np.ndarray, fused: np.ndarray, own: np.ndarray, alike: np.ndarray | None
) -> StepEvidence:
    """From (steps, rows) log-probabilities, the (steps, 3, rows) of `Network.fuse`, the rows that the networks expect
    each step to last, and any `ClassMeans.evidence`.
    """
    steps, rows = naming.shape
    above = np.logaddexp(naming, _FLOOR) - _BAR
    share = max(1, (above.max(0) > 1).sum() / steps)
    inside = _NAMING * above + _FUSED * fused[:, 0]
    cues = log_softmax(fused[:, 1:], axis=2) + np.log(rows)
    return StepEvidence(
        features,
        inside=inside if alike is None else _BESIDE_MEANS * inside + _MEANS * alike,
        begins=np.pad(cues[:, 0], ((0, 0), (0, 1))),
        ends=np.pad(cues[:, 1], ((0, 0), (1, 0))),
        typical=own**_OWN_LENGTH * share ** (1 - _OWN_LENGTH),
        spread=_SPREAD,
        skipped=np.full(steps, _SKIPPED + 2 * np.median(cues)),
        pause=_PAUSE,
        seen=alike,
    )
