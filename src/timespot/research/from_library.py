"""A library's notes and narrations as a training set, and a trained model against what the library does without it."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import write_json
from timespot.core.model_folder import CONFIG, read_config
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.research.datasets import FeatureStore, Query
from timespot.search.comparison import Comparison
from timespot.search.models import load_model
from timespot.search.notes.cross_validation import margin_of, overlap_in, truths
from timespot.search.notes.notebook import Noted, is_title
from timespot.search.notes.retriever import NotesRetriever
from timespot.search.notes.timestamps import typical_seconds
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

MIN_NOTES = 8
_VAL_SHARE, _ENOUGH_FOR_VAL = 0.15, 6  # of the notes; and videos, below which none can be spared
_NEAR = 4  # typical moments from a timestamp to its neighbour, up to which that says where its own moment ends
_MOST_ASKED = 1000  # notes, spread evenly over those held out


class LibraryFeatures(FeatureStore):
    """A query's `video` is a fingerprint."""

    def __init__(self, folder: LibraryFolder) -> None:
        self.path, self.encoder, self.stride = folder.path, folder.encoder, folder.stride
        self._pictures, self.videos = folder.pictures, folder.catalogue.ready_contents()

    def features(self, query: Query) -> Features:
        return self._pictures.features(self.videos[query.video])

    def reader(self, query: Query) -> None:
        """None, so that training has its own copy, whatever becomes of the library meanwhile."""


class NotedLibrary:
    """Whole videos are held out: some for the comparison and, where there are enough, others to pick the best epoch."""

    def __init__(self, folder: LibraryFolder, hold_out: float, init: Path | None = None) -> None:
        """What the model `init` has been trained on cannot be held out."""
        if not 0 <= hold_out <= 0.5:
            raise UsageError(f"The share that is held out must be from 0 to 0.5, not {hold_out}.")
        if folder.encoder is None:
            cause, remedy = f"The library {folder.path} has no videos yet.", "Or give --annotations and --features."
            raise TimespotError(cause, remedy, kind="empty-library")
        folder.check_encoder(folder.encoder)
        self.store, self._notebook = LibraryFeatures(folder), (stored := NotesRetriever(folder)).notebook()
        self._notes = sorted(filter(self._teaches, self._notebook.notes if self._notebook else ()), key=_in_order)
        counts = Counter(note.content for note in self._notes)
        if unused := len(set(stored.stored())) - len(self._notes):
            log.warning("%d notes are left out: they are titles, or their picture is not fully indexed.", unused)
        if len(self._notes) < MIN_NOTES:
            cause = f"Training needs {MIN_NOTES} notes on indexed videos, and {folder.path} has {len(self._notes)}."
            remedy = "Add some with timespot notes import, or timespot index --narration."
            raise TimespotError(cause, remedy, kind="too-few-notes")
        self._seen = set(read_config(init).get("videos", ()) if init else ())
        self._test = _some(counts, hold_out, self._seen)
        if hold_out and not self._test:
            why = "The first model has seen the noted videos" if self._seen else "All the notes are on one video"
            cause = f"{why}, so none can be held out to judge the model."
            raise TimespotError(cause, "Note another, or give --hold-out 0.", kind="too-few-notes")
        rest = Counter({content: count for content, count in counts.items() if content not in self._test})
        self._val = _some(rest, _VAL_SHARE * (len(rest) >= _ENOUGH_FOR_VAL))

    def _teaches(self, note: Noted) -> bool:
        video = self.store.videos[note.content]
        span = Span(note.start, note.start if note.end is None else note.end)
        return video.has_picture and not is_title(span, video.duration)

    def queries(self) -> list[Query]:
        """Methods bound a timestamp by its neighbours. One far from them gets the bounds that a search gives it."""
        assert self._notebook
        queries = list[Query]()
        for content, group in groupby(self._notes, lambda note: note.content):
            notes, split = list(group), "val" if content in self._val else "train"
            times = sorted({note.time for note in notes})
            gaps = np.diff([0, *times, self.store.videos[content].duration])
            are_near = dict(zip(times, np.maximum(gaps[:-1], gaps[1:]) <= _NEAR * typical_seconds(times), strict=True))
            for note in notes if content not in self._test else ():
                spans = () if note.end is None and are_near[note.time] else (self._notebook.span(note),)
                queries.append(Query(str(len(queries)), content, note.text, spans, note.time, split))
        return queries

    def compare(self, folder: Path, progress: Progress) -> None:
        """Ask for the held-out notes in their own videos, and record in the model how each way did, and what it saw."""
        held, whole, model = [n for n in self._notes if n.content in self._test], self._notebook, load_model(folder)
        seen = {*self._seen, *(note.content for note in self._notes)} - self._test
        write_json(folder / CONFIG, read_config(folder) | {"videos": sorted(seen)})
        if not (held and whole and model.grounder):
            return
        others, found = whole.of([note for note in whole.notes if note.content not in self._test]), list[list[float]]()
        asked = list({(note.content, note.text): note for note in held}.values())
        asked = asked[:: -(-len(asked) // _MOST_ASKED)]
        for content in sorted(self._test):
            overlap = overlap_in(self.store.features(Query("", content, "")))
            for note in (note for note in asked if note.content == content):
                progress("Comparing", len(found), len(asked))
                ways, true = (model.grounder, others.grounder(note.text), whole.zero_shot), truths(whole, note, held)
                found.append([overlap(way, note.text, true) if way else np.nan for way in ways])
        trained, notes, untaught = (overlaps := 100 * np.array(found)).mean(0).round(1).tolist()
        lead = overlaps[:, 0] - overlaps[:, 2 if untaught > notes else 1]
        comparison = Comparison(
            videos=len(self._test),
            sentences=len(found),
            trained=trained,
            notes=notes,
            untaught=untaught if whole.zero_shot else None,
            margin=margin_of(lead),
            rough_times=any(note.end is None for note in asked),
        )
        write_json(folder / CONFIG, read_config(folder) | {"comparison": asdict(comparison)})


def _in_order(note: Noted) -> tuple[str, float, str]:
    return note.content, note.time, note.text


def _some(counts: Counter[str], share: float, barred: Collection[str] = ()) -> set[str]:
    """Videos that hold about that share of the notes, and never more than half. The draw is always the same."""
    chosen, held, total = set[str](), 0, counts.total()
    for content, count in sorted(counts.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()):
        is_wanted = held + count / 2 <= share * total or (share > 0 and not chosen)
        if is_wanted and content not in barred and held + count <= total / 2:
            chosen.add(content)
            held += count
    return chosen
