"""A list of steps placed on one video."""

from collections.abc import Sequence

import numpy as np

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike
from timespot.grounders.base import MATCH, Grounder
from timespot.grounders.models import Model
from timespot.grounders.steps import StepEvidence, place_steps
from timespot.search.parse import picture_grounder
from timespot.store.folder import LibraryFolder
from timespot.timeline.rows import Features
from timespot.timeline.spans import Step


def find_steps(folder: LibraryFolder, video: PathLike, sentences: Sequence[str], model: PathLike | Model) -> list[Step]:
    entry = folder.video(video)
    if not entry.ready or entry.state() == "changed":
        raise TimespotError(f"{entry.path} has no up-to-date features. Index it again.")
    spans, chances = place_steps(_evidence(picture_grounder(folder, model), folder.features(entry), sentences))
    return [
        Step(text, None, None, score, False) if np.isnan(start) else Step(text, start, end, score, score >= MATCH)
        for text, (start, end), score in zip(sentences, spans.round(2).tolist(), chances.tolist(), strict=True)
    ]


def _evidence(grounder: Grounder, features: Features, sentences: Sequence[str]) -> StepEvidence:
    """A taught model speaks for the steps that it knows, and its stand-in for the others."""
    stand_ins = [grounder.stand_in(sentence) for sentence in sentences]
    general = next(filter(None, stand_ins), grounder)
    evidence = general.step_evidence(features, general.text.embed(sentences))
    known = [number for number, stand_in in enumerate(stand_ins) if stand_in is None]
    if general is grounder or not known:
        return evidence
    taught = grounder.step_evidence(features, grounder.text.embed([sentences[number] for number in known]))
    return evidence.overruled(known, taught)
