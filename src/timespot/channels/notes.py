"""What people have said about their videos. A note is found by its words, and teaches the picture channel."""

import threading
from collections.abc import Iterator
from itertools import islice

from timespot.channels.base import Candidate, Channel, Question
from timespot.encoders.meaning import SentenceModel, sentence_model
from timespot.grounders.by_example.notebook import Notebook, Noted
from timespot.grounders.by_example.relevance import Wordings
from timespot.grounders.by_example.taught import Taught
from timespot.store.catalogue import Entry
from timespot.store.folder import NOTES, DamagedTrack, LibraryFolder
from timespot.store.meanings import MeaningCache
from timespot.timeline.rows import Features
from timespot.timeline.spans import Evidence, Span, iou

_LEAST = 0.5  # the likeness to the sentence below which a noted moment is not proposed beside other channels' moments
_SAME_MOMENT = 0.5  # the IoU above which two notes are about one moment


class NotesChannel(Channel):
    name = NOTES

    def __init__(self, folder: LibraryFolder) -> None:
        super().__init__(folder)
        self._lock, self._caches = threading.Lock(), dict[SentenceModel, MeaningCache]()
        self._kept: tuple[object, Notebook] | None = None

    def notebook(self, taught: Taught | None = None) -> Notebook | None:
        """The notes on the videos that are ready, and those that a taught model brings. None if there are none."""
        stored = self.folder.notes.by_content()
        if not stored and not taught:
            return None
        videos = {entry.fingerprint: entry for entry in self.folder.catalogue.ready()}
        with self._lock:
            if self._kept is None or self._kept[0] != (stored, videos, taught):
                notes = [Noted(*row) for row in stored if row[0] in videos] + list(taught.notes if taught else ())
                if not notes:
                    return None
                self._kept = (stored, videos, taught), self._notebook(list(dict.fromkeys(notes)), videos, taught)
            return self._kept[1]

    def _notebook(self, notes: list[Noted], videos: dict[str, Entry], taught: Taught | None) -> Notebook:
        def footage(content: str, stretch: Span) -> Features:
            if taught and content not in videos:
                return taught.footage(content, stretch)
            return self.folder.features(videos[content], stretch)

        sentences, meanings = list(dict.fromkeys(note.text for note in notes)), None
        if model := sentence_model():
            if model not in self._caches:
                self._caches[model] = MeaningCache(self.folder.derived, model)
            meanings = model, self._caches[model].of(sentences)
        usual = self.folder.usual_row(list(videos.values()))
        return Notebook(notes, Wordings(sentences, meanings), footage, usual, str(self.folder.encoder))

    def propose(self, question: Question) -> Iterator[Candidate]:
        return islice(self._noted_moments(question), None if question.all else question.candidates)

    def _noted_moments(self, question: Question) -> Iterator[Candidate]:
        """Best first. Of several notes on one moment, the nearest to the sentence stands for it."""
        if question.notebook is None or not question.sentence:
            return
        videos, given = {video.fingerprint: video for video in question.videos}, dict[str, list[Span]]()
        least = _LEAST if len(question.channels) > 1 else 0
        for related, notes in question.notebook.related(question.sentence, within=videos):
            for note in notes if related.likeness >= least else ():
                try:
                    span = question.notebook.span(note)
                except DamagedTrack:  # the picture channel says so
                    continue
                earlier = given.setdefault(note.content, [])
                if not earlier or iou(span, earlier).max() <= _SAME_MOMENT:
                    earlier.append(span)
                    why = Evidence(self.name, note.text)
                    yield Candidate(videos[note.content], span, related.log_odds, self.name, (why,))
