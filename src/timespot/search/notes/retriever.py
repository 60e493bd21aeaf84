"""Searching the notes by their words, and keeping them ready as examples for the picture."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import islice

from timespot.core.grounder import MATCH_ODDS
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.sentences import MAX_SENTENCE
from timespot.core.spans import NOTES, SPEECH, Evidence, Span, covered, gap
from timespot.models.sentence.entailment import entailment_model
from timespot.models.sentence.meaning import sentence_model
from timespot.search.notes.notebook import Notebook, Noted, is_title
from timespot.search.notes.relevance import Wordings
from timespot.search.notes.taught import Taught
from timespot.search.question import HOPELESS, Candidate, Question
from timespot.store.catalogue import Entry, by_content
from timespot.store.derived.meanings import MeaningCache
from timespot.store.folder import LibraryFolder
from timespot.store.tracks import DamagedTrack, version_of

_NEXT = 10.0  # seconds from an event, up to which a noted moment is taken for the next one
_TITLE = MATCH_ODDS + 0.1  # the most log-odds of a note on a whole video: below a good moment in it


class NotesRetriever:
    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._meanings, self._narration = cache(partial(MeaningCache, folder.derived)), lru_cache(4096)(self._narrated)
        self._written = lru_cache(1)(lambda version: list(map(Noted._make, folder.notes.by_content())))
        self._kept: tuple[object, Notebook] | None = None

    def prepare(self, progress: Progress, *, load_models: bool) -> None:
        if load_models:
            self.keep_meanings()

    def keep_meanings(self) -> None:
        if (notes := self.stored()) and (model := sentence_model()):
            entailment_model()  # so that it is downloaded now, and no search needs the network
            self._meanings(model).of([note.text for note in notes])  # the slow part, without the lock
            with self._folder.writing():
                self._meanings(model).build([note.text for note in self.stored()])

    def stored(self) -> list[Noted]:
        """The library's notes, and then what is said in videos that are marked as narrated."""
        notes, settings = list(self._written(version_of(self._folder.notes.database.path))), self._folder.settings
        stamps = self._folder.tracks(SPEECH).stamps() if settings.narration else {}
        for content, places in by_content(self._folder.catalogue.every_place() if stamps else ()).items():
            marks = (mark for place in places if (mark := settings.is_narrated(place.path)) is not None)
            if content in stamps and places[0].ready and next(marks, False):  # former places come last
                notes += self._narration(content, stamps[content])
        return notes

    def _narrated(self, content: str, stamp: str) -> list[Noted]:
        said = self._folder.utterances(SPEECH, content)
        return [Noted(content, each.text[:MAX_SENTENCE], (each.start + each.end) / 2, None) for each in said]

    def notebook(self, taught: Taught | None = None) -> Notebook | None:
        """The notes on the videos that are ready, and those that a taught model brings. None if there are none."""
        if not (stored := self.stored()) and not taught:
            return None
        videos = self._folder.catalogue.ready_contents()
        with self._lock:
            if self._kept is None or self._kept[0] != (stored, videos, taught):
                notes = [note for note in stored if note.content in videos] + list(taught.notes if taught else ())
                if not notes:
                    return None
                self._kept = (stored, videos, taught), self._notebook(list(dict.fromkeys(notes)), videos, taught)
            return self._kept[1]

    def _notebook(self, notes: list[Noted], videos: dict[str, Entry], taught: Taught | None) -> Notebook:
        def footage(content: str, stretch: Span) -> Features:
            if taught and content not in videos:
                return taught.footage(content, stretch)
            return self._folder.pictures.features(videos[content], stretch)

        sentences, model = list(dict.fromkeys(note.text for note in notes)), sentence_model()
        wordings = Wordings(sentences, (model, self._meanings(model).of(sentences)) if model else None)
        usual = self._folder.pictures.usual_row(list(videos.values()))
        paths = {content: video.path for content, video in videos.items()}
        return Notebook(notes, wordings, footage, usual, str(self._folder.encoder), paths)

    def has_any(self, question: Question) -> bool:
        contents = {video.fingerprint for video in question.videos}
        return any(note.content in contents for note in (question.notebook.notes if question.notebook else ()))

    def retrieve(self, question: Question) -> list[Candidate]:
        allowed = (noted for noted in self._noted_moments(question) if question.allows(noted.video, noted.span))
        return list(islice(allowed, None if question.all else question.top))

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        """The nearest noted moment, unless it is so far off that something else came between."""
        if (notebook := question.notebook) is None:
            return None
        noted = {notebook.span(note): note.text for note in notebook.notes if note.content == anchor.video.fingerprint}
        inside = [span for span in noted if covered(span, room) > 0.5 and not is_title(span, anchor.video.duration)]
        span = min(inside, key=partial(gap, anchor.span), default=None)
        if span is None or gap(span, anchor.span) > _NEXT:
            return None
        return replace(anchor, span=span, evidence=(Evidence(NOTES, noted[span]),))

    def _noted_moments(self, question: Question) -> Iterator[Candidate]:
        """Nearest first. Of several notes on one moment, the nearest to the sentence stands for it."""
        if (notebook := question.notebook) is None or not question.sentence:
            return
        videos, given = {video.fingerprint: video for video in question.videos}, defaultdict[str, list[Span]](list)
        needs_all = question.all or not all(map(question.is_whole, videos.values()))
        count = len(notebook.notes) if needs_all else question.top
        for related, notes in notebook.related(question.sentence, videos, count):
            if related.log_odds < HOPELESS:
                return
            why = (Evidence(NOTES, related.sentence),)
            for note in sorted(notes, key=lambda note: note.end is None):
                try:
                    span, video = notebook.span(note), videos[note.content]
                except DamagedTrack:  # the picture's retriever says so
                    continue
                if is_title(span, video.duration):
                    yield Candidate(video, span, min(related.log_odds, _TITLE), NOTES, why)
                elif all(max(covered(span, by), covered(by, span)) <= 0.5 for by in given[note.content]):
                    given[note.content].append(span)
                    yield Candidate(video, span, related.log_odds, NOTES, why)
