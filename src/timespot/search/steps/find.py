"""A list of steps placed on one video."""

from collections.abc import Iterable, Sequence

import numpy as np

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.grounder import MATCH, Grounder, StepEvidence
from timespot.core.rows import Features
from timespot.core.spans import PICTURE, Step
from timespot.search.models import Model
from timespot.search.sources import Retrievers
from timespot.search.steps.placing import overruled, place_steps
from timespot.search.steps.taught import with_notes
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder


def find_steps(
    folder: LibraryFolder,
    retrievers: Retrievers,
    entry: Entry,
    sentences: Sequence[str],
    model: PathLike | Model,
    channels: str | Iterable[str] | None,
) -> list[Step]:
    if entry.coarse:
        raise TimespotError(
            f"{entry.path} has had only a quick pass.", "Finish it with: timespot index", kind="quick-pass-only"
        )
    if not entry.ready and entry in folder.videos.searchable():
        raise TimespotError(f"Steps are placed by the picture, and only the words of {entry.path} are indexed.")
    if not entry.ready or entry.state() == "changed" or folder.encoder is None:
        raise TimespotError(f"{entry.path} has no up-to-date features. Index it again.")
    given, features = retrievers.sources(model, channels), folder.pictures.features(entry)
    if PICTURE not in given.retrievers:
        raise UsageError("Steps are placed by the picture, so that channel cannot be left out.")
    if given.learns and given.notebook:
        spans, chances = place_steps(with_notes(given.notebook, features, sentences))
    else:
        spans, chances = place_steps(_evidence(given.grounder, features, sentences))
    return [
        Step(text, None, None, score, False) if np.isnan(start) else Step(text, start, end, score, score >= MATCH)
        for text, (start, end), score in zip(sentences, spans.round(2).tolist(), chances.tolist(), strict=True)
    ]


def _evidence(grounder: Grounder, features: Features, sentences: Sequence[str]) -> StepEvidence:
    """A trained model speaks for the steps that it knows, and its stand-in for the others."""
    stand_ins = [grounder.stand_in(sentence) for sentence in sentences]
    general = next(filter(None, stand_ins), grounder)
    evidence = general.step_evidence(features, general.text.embed(sentences))
    known = [number for number, stand_in in enumerate(stand_ins) if stand_in is None]
    if general is grounder or not known:
        return evidence
    taught = grounder.step_evidence(features, grounder.text.embed([sentences[number] for number in known]))
    return overruled(evidence, known, taught)
