"""Training on a library's own features from notes, and judging the result against zero-shot."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike, as_paths
from timespot.common.progress import Progress, silent
from timespot.datasets.query import Query
from timespot.grounders.models import Model, check_destination, load_model, read_trained, write_trained
from timespot.grounders.zero_shot.method import zero_shot
from timespot.library import Library
from timespot.store.folder import LibraryFolder
from timespot.timeline.rows import Features
from timespot.timeline.spans import Span
from timespot.workflows.notes_import import placed_notes, stored_notes

MIN_NOTES = 8
_HELD_BACK = 0.25


@dataclass(frozen=True)
class Lesson:
    """What `teach` made, and the mIoU in percent that it and zero-shot reach on the notes held back."""

    model: Model
    notes: int
    held_back: int
    taught: float
    zero_shot: float

    @property
    def helped(self) -> bool:
        return self.taught > self.zero_shot

    @property
    def summary(self) -> str:
        return (
            f"Learned from {self.notes} notes. On {self.held_back} of them held back, the new model "
            f"{'beats' if self.helped else 'does not beat'} zero-shot: "
            f"mIoU {self.taught:.1f} against {self.zero_shot:.1f}."
        )


def teach(
    notes: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    library: PathLike | Library | None = None,
    progress: Progress = silent,
) -> Lesson:
    """Learn from the files of notes, and from those stored in the library.

    A first model, which never sees the held-back notes or their footage, gives the verdict. The one written then
    learns from all of them.
    """
    folder = LibraryFolder(library.path if isinstance(library, Library) else library)
    entries = folder.catalogue.ready()
    if not entries or folder.encoder is None:
        raise TimespotError(f"The library {folder.path} has no videos yet. Index those that the notes are about.")
    queries = stored_notes(folder) + [note for file in as_paths(notes) for note in placed_notes(file, entries)]
    queries = sorted(dict.fromkeys(queries), key=lambda query: (query.video, _time(query)))
    if len(queries) < MIN_NOTES:
        raise TimespotError(
            f"Teaching needs at least {MIN_NOTES} notes and has {len(queries)}: add {MIN_NOTES - len(queries)} more."
        )
    check_destination(Path(out))
    from timespot.training.fit import Corpus, fit
    from timespot.training.recipe import load_recipe
    from timespot.training.validation import Validation

    named = {query.video for query in queries}
    videos = {entry.path: folder.features(entry) for entry in entries if entry.path in named}
    train, held, parts = _hold_back(queries, videos)
    recipe, load = load_recipe("teach"), _loader(videos | parts)
    with tempfile.TemporaryDirectory() as scratch:
        trial, final = Path(scratch, "trial"), Path(scratch, "final")
        fit(
            recipe,
            Corpus(train, held, load, folder.encoder),
            trial,
            0,
            lambda _, n, of: progress("Teaching", n, 2 * of),
        )
        tried = read_trained(trial)
        taught, untaught = (
            Validation(grounder, held, load, recipe.train).measure()[0]["mIoU"]
            for grounder in (tried, zero_shot(folder.encoder))
        )
        fit(
            recipe,
            Corpus(queries, [], load, folder.encoder),
            final,
            0,
            lambda _, n, of: progress("Teaching", of + n, 2 * of),
        )
        model = read_trained(final, {name: getattr(tried.settings, name) for name in tried.chosen_on_val})
    model.threshold = tried.threshold
    record = {
        "notes": len(queries),
        "held_back": len(held),
        "taught": round(taught, 1),
        "zero_shot": round(untaught, 1),
    }
    write_trained(Path(out), recipe.method, model, record)
    return Lesson(load_model(Path(out)), len(queries), len(held), round(taught, 1), round(untaught, 1))


def _loader(videos: dict[str, Features]) -> Callable[[Query], Features]:
    return lambda query: videos[query.video]


def _time(query: Query) -> float:
    return query.spans[0].centre if query.spans else query.timestamp or 0.0


def _hold_back(
    queries: list[Query], videos: dict[str, Features]
) -> tuple[list[Query], list[Query], dict[str, Features]]:
    """The last quarter of the notes. A video with notes on both sides is cut in two between them."""
    count = len(queries) - max(2, round(_HELD_BACK * len(queries)))
    train, held = queries[:count], queries[count:]
    name = held[0].video
    whole = videos[name]
    if train[-1].video != name or len(whole) < 2:
        return train, held, {}
    row = min(max(1, round(float(whole.edges((_time(train[-1]) + _time(held[0])) / 2)))), len(whole) - 1)
    at, before, after = row * whole.stride, f"{name}/before", f"{name}/after"
    parts = {
        before: Features(whole.rows[:row], whole.stride, at),
        after: Features(whole.rows[row:], whole.stride, whole.duration - at),
    }

    def moved(query: Query, part: str, by: float) -> Query:
        if query.video != name:
            return query
        spans = tuple(Span(*parts[part].seconds(parts[part].edges([s - by for s in span]))) for span in query.spans)
        time = min(max(0.0, _time(query) - by), parts[part].duration)
        return replace(query, video=part, spans=tuple(s for s in spans if s.length > 0), timestamp=time)

    return [moved(query, before, 0) for query in train], [moved(query, after, at) for query in held], parts
