"""What people have said about their videos. A note is found by its words, and teaches the picture channel."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from timespot.core.channels import NOTES, SPEECH
from timespot.core.rows import Features
from timespot.core.sentences import MAX_SENTENCE
from timespot.core.spans import Evidence, Span, covered, gap
from timespot.models.sentence.meaning import SentenceModel, sentence_model
from timespot.search.by_example.notebook import Notebook, Noted, is_title
from timespot.search.by_example.relevance import Wordings
from timespot.search.by_example.taught import Taught
from timespot.search.question import Candidate, Channel, Question
from timespot.store.catalogue import Entry, by_content
from timespot.store.derived.meanings import MeaningCache
from timespot.store.folder import LibraryFolder
from timespot.store.tracks import DamagedTrack

_LEAST = 0.5  # the likeness to the sentence below which a noted moment is not proposed beside other channels' moments
_SAME_MOMENT = 0.5  # the share of either note that the other may cover, before they are about one moment
_NEXT = 10.0  # seconds from an event, up to which a noted moment is taken for the next one
_TITLE = 3.3  # log-odds that a note on a whole video loses, so that a word of it ranks below a good moment


class NotesChannel(Channel):
    name = NOTES
    nothing_here = "There are no notes here to search. Add one with: timespot notes add VIDEO TIME TEXT"

    def __init__(self, folder: LibraryFolder) -> None:
        super().__init__(folder)
        self._lock, self._caches = threading.Lock(), dict[SentenceModel, MeaningCache]()
        self._kept: tuple[object, Notebook] | None = None
        self._narration = lru_cache(4096)(self._read_narration)

    def stored(self) -> list[tuple[str, str, float, float | None]]:
        """The notes as `Notes.by_content` gives them, and then what is said in videos that are marked as narrated."""
        notes, settings = self.folder.notes.by_content(), self.folder.settings
        stamps = self.folder.tracks(SPEECH).stamps() if settings.narration else {}
        for content, places in by_content(self.folder.catalogue.every_place() if stamps else ()).items():
            marks = (mark for place in places if (mark := settings.is_narrated(place.path)) is not None)
            if content in stamps and places[0].ready and next(marks, False):  # former places come last
                notes += self._narration(content, stamps[content])
        return notes

    def _read_narration(self, content: str, stamp: str) -> list[tuple[str, str, float, None]]:
        said = self.folder.utterances(SPEECH, content)
        return [(content, each.text[:MAX_SENTENCE], (each.start + each.end) / 2, None) for each in said]

    def has_any(self, question: Question) -> bool:
        contents = {video.fingerprint for video in question.videos}
        return any(note.content in contents for note in (question.notebook.notes if question.notebook else ()))

    def notebook(self, taught: Taught | None = None) -> Notebook | None:
        """The notes on the videos that are ready, and those that a taught model brings. None if there are none."""
        stored = self.stored()
        if not stored and not taught:
            return None
        videos = self.folder.catalogue.ready_contents()
        with self._lock:
            if self._kept is None or self._kept[0] != (stored, videos, taught):
                notes = [Noted(*row) for row in stored if row[0] in videos] + list(taught.notes if taught else ())
                if not notes:
                    return None
                self._kept = (stored, videos, taught), self._notebook(list(dict.fromkeys(notes)), videos, taught)
            return self._kept[1]

    def keep_meanings(self) -> None:
        if (notebook := self.notebook()) and (model := sentence_model()):
            self._caches[model].build([note.text for note in notebook.notes])

    def _notebook(self, notes: list[Noted], videos: dict[str, Entry], taught: Taught | None) -> Notebook:
        def footage(content: str, stretch: Span) -> Features:
            if taught and content not in videos:
                return taught.footage(content, stretch)
            return self.folder.pictures.features(videos[content], stretch)

        sentences, meanings = list(dict.fromkeys(note.text for note in notes)), None
        if model := sentence_model():
            if model not in self._caches:
                self._caches[model] = MeaningCache(self.folder.derived, model)
            meanings = model, self._caches[model].of(sentences)
        usual = self.folder.pictures.usual_row(list(videos.values()))
        return Notebook(notes, Wordings(sentences, meanings), footage, usual, str(self.folder.encoder))

    def propose(self, question: Question) -> Iterator[Candidate]:
        allowed = (noted for noted in self._noted_moments(question) if question.allows(noted.video, noted.span))
        return islice(allowed, None if question.all else question.candidates)

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        """The nearest noted moment, unless it is so far off that something else came between."""
        if (notebook := question.notebook) is None:
            return None
        noted = [
            (notebook.span(note), note.text) for note in notebook.notes if note.content == anchor.video.fingerprint
        ]
        inside = [each for each in noted if covered(each[0], room) > _SAME_MOMENT]
        span, text = min(inside, key=lambda each: gap(each[0], anchor.span), default=(None, ""))
        if span is None or gap(span, anchor.span) > _NEXT or is_title(span, anchor.video.duration):
            return None
        return replace(anchor, span=span, evidence=(Evidence(self.name, text),))

    def _noted_moments(self, question: Question) -> Iterator[Candidate]:
        """Nearest first. Of several notes on one moment, the nearest to the sentence stands for it."""
        if (notebook := question.notebook) is None or not question.sentence:
            return
        videos, given = {video.fingerprint: video for video in question.videos}, defaultdict[str, list[Span]](list)
        least = _LEAST * (len(question.channels) > 1)
        count = len(notebook.notes) if question.all or question.windows else question.top
        for related, notes in notebook.related(question.sentence, videos, count):
            why = (Evidence(self.name, related.sentence),)
            for note in sorted(notes, key=lambda note: note.end is None) if related.likeness >= least else ():
                try:
                    span, video = notebook.span(note), videos[note.content]
                except DamagedTrack:  # the picture channel says so
                    continue
                if is_title(span, video.duration):
                    yield Candidate(video, span, related.log_odds - _TITLE, self.name, why)
                elif all(max(covered(span, by), covered(by, span)) <= _SAME_MOMENT for by in given[note.content]):
                    given[note.content].append(span)
                    yield Candidate(video, span, related.log_odds, self.name, why)
