"""All that the API asks of this package."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from timespot.core.files import PathLike
from timespot.core.progress import Progress
from timespot.core.spans import Moment, Step
from timespot.search.channels import Channels
from timespot.search.english.dates import When
from timespot.search.examples import Pointer, pointed_at
from timespot.search.models import ZERO_SHOT, Model
from timespot.search.parse import Request, budgets, parse
from timespot.search.steps.find import find_steps
from timespot.search.time.inquiry import Inquiry
from timespot.search.time.understanding import Understanding
from timespot.store.folder import LibraryFolder


class Searcher:
    """Answers from one library, and keeps what it has loaded. `Library` documents the arguments."""

    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._channels = folder, Channels(folder)

    def prepare(self, progress: Progress) -> None:
        """Bring the search indexes up to date, after indexing."""
        from_videos = any(entry.size for entry in self._folder.catalogue.entries())
        for channel in self._channels:
            channel.after_indexing(progress, from_videos=from_videos)

    def prepare_notes(self) -> None:
        """Keep the meanings of new notes, which each search would otherwise work out."""
        self._channels.notes.keep_meanings()

    def search(
        self,
        sentence: str = "",
        *,
        like: Pointer | Iterable[Pointer] = (),
        unlike: Pointer | Iterable[Pointer] = (),
        channels: str | Iterable[str] | None = None,
        video: PathLike | Iterable[PathLike] | None = None,
        top: int = 5,
        model: PathLike | Model = ZERO_SHOT,
        all: bool = False,
        closer: bool = False,
        budget: float | None = None,
        order: str | None = None,
        after: Pointer | None = None,
        before: Pointer | None = None,
        since: When | None = None,
        until: When | None = None,
        literal: bool = False,
    ) -> tuple[list[Moment], Understanding]:
        seconds = budgets(budget, closer)
        request = Request(sentence, video, top, model, channels, pointed_at(like), pointed_at(unlike), all, *seconds)
        request = replace(request, order=order, after=after, before=before, since=since, until=until, literal=literal)
        return Inquiry(self._folder, self._channels, request).answer()

    def steps(
        self, video: PathLike, sentences: Sequence[str], model: PathLike | Model, channels: str | Iterable[str] | None
    ) -> list[Step]:
        return find_steps(self._folder, self._channels, video, sentences, model, channels)

    def curve(self, sentence: str, video: PathLike, model: PathLike | Model) -> np.ndarray:
        entry = self._folder.videos.named(video)
        inquiry = Inquiry(self._folder, self._channels, request := Request(sentence, entry.path, 1, model))
        question = parse(self._folder, self._channels, replace(request, sentence=inquiry.subject), [entry])
        flat = np.array([[0, 0], [entry.duration, 0]])
        return self._channels.picture.curve(question, entry) if entry.has_picture else flat
