"""A list of steps placed on one video, or on several runs of it."""

import logging
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any

import numpy as np

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.grounder import DOUBTFUL, MATCH, Grounder, StepEvidence, Verdict, logit, sigmoid
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.spans import PICTURE, Judged, Span, Step
from timespot.search.by_example.target import Advice, Shown, Target
from timespot.search.judging.calls import Calls
from timespot.search.judging.steps import looked_at, weighed
from timespot.search.models import Model
from timespot.search.notes.notebook import Noted
from timespot.search.sources import Retrievers, Sources
from timespot.search.steps.confidence import believed
from timespot.search.steps.corrections import with_corrections
from timespot.search.steps.placing import blank_evidence, overruled, place_steps
from timespot.search.steps.reordering import displaced
from timespot.search.steps.runs import Run, together
from timespot.search.zero_shot.method import ZeroShot
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

_FITS = 0.9  # the probability from which a list is said to be about its video


class Steps(list[Step]):
    """The steps of a list, in its order.

    Attributes:
        verdict: "found" if the list is about this video, "absent" if it is not, or "unsure".
        unchecked: A judge was asked, and could not finish. The reason is logged.
        video: The path of the video.
    """

    def __init__(self, steps: Iterable[Step], verdict: Verdict, unchecked: bool = False, video: str = "") -> None:
        super().__init__(steps)
        self.verdict, self.unchecked, self.video = verdict, unchecked, video

    def as_json(self) -> dict[str, Any]:
        """What `timespot steps --json` prints, as plain data."""
        steps = [asdict(step) | {"score": round(step.score, 4)} for step in self]
        return {"video": self.video, "verdict": self.verdict, "unchecked": self.unchecked, "steps": steps}


def find_steps(
    folder: LibraryFolder,
    retrievers: Retrievers,
    lists: Mapping[Entry, Sequence[str]],
    model: PathLike | Model,
    channels: str | Iterable[str] | None,
    in_order: bool,
    calls: Callable[[], Calls | None],
    progress: Progress,
    corrected: Sequence[Noted] = (),
    only_teaching: Container[Entry] = (),
) -> list[Steps]:
    """For each video, but for those that are `only_teaching` the others. Each has its own `calls`."""
    for entry in lists:
        _check_ready(folder, entry)
    if PICTURE not in (given := retrievers.sources(model, channels)).retrievers:
        raise UsageError("Steps are placed by the picture, so that channel cannot be left out.")
    target = _targets(folder, given, list(lists), corrected)
    runs = [_run(given, target, folder.pictures.features(each), lists[each], corrected) for each in lists]
    evidences = (replace(each, moved=-np.inf) if in_order else each for each in together(runs, progress))
    placed = zip(lists, runs, evidences, strict=True)
    return [_placed(entry, run, each, calls()) for entry, run, each in placed if entry not in only_teaching]


def _check_ready(folder: LibraryFolder, entry: Entry) -> None:
    if entry.coarse:
        raise TimespotError(
            f"{entry.path} has had only a quick pass.", "Finish it with: timespot index", kind="quick-pass-only"
        )
    if not entry.ready and entry in folder.videos.searchable():
        raise TimespotError(f"Steps are placed by the picture, and only the words of {entry.path} are indexed.")
    if not entry.ready or entry.state() == "changed" or folder.encoder is None:
        raise TimespotError(f"{entry.path} has no up-to-date features. Index it again.")


def _targets(
    folder: LibraryFolder, given: Sources, entries: Sequence[Entry], corrected: Sequence[Noted]
) -> Callable[[str], Target] | None:
    """None if there can be no examples, from notes, corrections or other runs."""
    target: Callable[[str], Target]
    if given.learns and given.notebook:
        target = cache(given.notebook.target)
    elif isinstance(given.grounder, ZeroShot) and (len(entries) > 1 or corrected):
        target = partial(Target, given.grounder, shown=Shown(folder.pictures.usual_row(entries)), advice=Advice())
    else:
        return None
    return with_corrections(folder, target, corrected, given.notebook) if corrected else target


def _run(
    given: Sources,
    target: Callable[[str], Target] | None,
    features: Features,
    sentences: Sequence[str],
    corrected: Sequence[Noted],
) -> Run:
    notebook = given.notebook if given.learns else None
    grounder = notebook.zero_shot if notebook else given.grounder
    untaught = _evidence(grounder, features, sentences) if grounder else blank_evidence(features, len(sentences))
    own = (note for note in (*corrected, *(notebook.notes if notebook else ())) if note.content == features.content)
    noted = {Span(note.start, note.end) for note in own if note.end is not None}
    return Run(sentences, untaught, list(map(target, sentences)) if target else (), noted)


def _placed(entry: Entry, run: Run, evidence: StepEvidence, calls: Calls | None) -> Steps:
    sentences = run.sentences
    seen, looks = looked_at(calls, entry, sentences, evidence) if calls else (evidence, [])
    spans, under_way = place_steps(seen)
    plausible, chances = believed(run.alone, spans, under_way)
    words: list[Judged | None] = [None] * len(sentences)
    if calls and calls.trust:
        plausible, chances, words = weighed(calls.trust, spans, looks, plausible, chances)
    for fault in (faults := list(calls.faults.values()) if calls else ()):
        log.warning("Unchecked: %s", fault)
    moved = displaced([step for step in spans[:, 0].argsort().tolist() if np.isfinite(spans[step, 0])])

    def step(number: int) -> Step:
        text, (start, end), score = sentences[number], spans[number].round(2).tolist(), float(chances[number])
        if np.isnan(start):
            return Step(text, None, None, score, False)
        return Step(text, start, end, score, score >= MATCH, words[number], number in moved)

    steps = list(map(step, range(len(sentences))))
    verdict: Verdict = "absent" if plausible < 0.5 or np.isnan(spans).all() else "unsure"
    verdict = "found" if plausible >= _FITS and any(step.match for step in steps) else verdict
    return Steps(steps, verdict, bool(faults), entry.path)


def _evidence(grounder: Grounder, features: Features, sentences: Sequence[str]) -> StepEvidence:
    """A trained model speaks for the steps that it knows, and its stand-in for the others."""
    stand_ins = [grounder.stand_in(sentence) for sentence in sentences]
    general = next(filter(None, stand_ins), grounder)
    evidence = _own_evidence(general, features, sentences)
    known = [number for number, stand_in in enumerate(stand_ins) if stand_in is None]
    if general is grounder or not known:
        return evidence
    return overruled(evidence, known, _own_evidence(grounder, features, [sentences[number] for number in known]))


def _own_evidence(grounder: Grounder, features: Features, sentences: Sequence[str]) -> StepEvidence:
    """To a trained model a list is as plausible as its searches for the steps are, each against being absent."""
    evidence = grounder.step_evidence(features, texts := grounder.text.embed(sentences))
    if isinstance(grounder, ZeroShot):
        return evidence
    video = grounder.prepare(features)
    best = logit([grounder.answer(video, [text], 1)[0].scores[0] for text in texts])
    return replace(evidence, plausible=float(sigmoid(best.mean() - DOUBTFUL)))
