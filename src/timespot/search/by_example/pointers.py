"""From what a user points at, a photo or a moment, to examples in the library's own features."""

import os
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from timespot.core.clock import format_time, parse_times
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.progress import reading
from timespot.core.rows import Features
from timespot.core.spans import Moment, Span
from timespot.media.decode.probe import MAX_DURATION, inspect
from timespot.media.discovery.names import UnclearName
from timespot.search.by_example.target import Shown
from timespot.search.by_example.template import Reach, example_from, mean_picture, surroundings_of
from timespot.search.picture.live_encoder import LiveEncoder
from timespot.store.folder import LibraryFolder

Pointer = PathLike | Moment | tuple[PathLike, float, float]
"""A picture file, "VIDEO@START-END", "VIDEO@TIME" for one frame, a moment that was found, or (video, start, end)."""

MAX_EXAMPLES = 32
MAX_SECONDS = 600.0
_MOST_CONTEXT = 30.0  # seconds on each side that are encoded for a moment of a video outside the library


class Pointed(NamedTuple):
    """A photo has no `start`, and a frame no `end`."""

    file: str
    start: float | None = None
    end: float | None = None

    @property
    def name(self) -> str:
        times = "-".join(format_time(time) for time in (self.start, self.end) if time is not None)
        return f"{self.file}@{times}" if times else self.file


def pointed_at(pointers: Pointer | Iterable[Pointer], longest: float | None = MAX_SECONDS) -> list[Pointed]:
    """Checked as far as they can be without opening anything."""
    is_triple = isinstance(pointers, tuple) and len(pointers) == 3 and isinstance(pointers[1], Real)
    is_one = is_triple or isinstance(pointers, str) or not isinstance(pointers, Iterable)
    given = [pointers] if is_one else list(cast(Iterable[Pointer], pointers))
    if len(given) > MAX_EXAMPLES:
        raise UsageError(f"There are {len(given)} examples; the limit is {MAX_EXAMPLES}.")
    return [_checked(_pointed(pointer), longest) for pointer in given]


def _pointed(pointer: object) -> Pointed:
    match pointer:
        case Moment():
            return Pointed(pointer.video, pointer.start, pointer.end)
        case (str() | os.PathLike() as video, Real() as start, Real() as end):
            return Pointed(os.fspath(video), _seconds(start), _seconds(end))
        case str() | os.PathLike():
            video, _, times = (typed := os.fspath(pointer)).rpartition("@")
            if not video or os.path.isfile(typed) or Path(times).suffix[1:].isalpha():
                return Pointed(typed)
            return Pointed(video.rstrip() or video, *parse_times(times))
    raise UsageError(
        f"An example is a picture file, VIDEO@START-END, a Moment or (video, start, end), not {pointer!r}."
    )


def _seconds(time: Real) -> float:
    if not -MAX_DURATION <= cast(float, time) <= MAX_DURATION:
        raise UsageError(f"An example's times are seconds into a video, at most {MAX_DURATION:,}.")
    return float(time)


def _checked(pointed: Pointed, longest: float | None) -> Pointed:
    if pointed.start is not None and pointed.end is not None:
        if not 0 <= pointed.start < pointed.end:
            raise UsageError(f"The moment in {pointed.file} must end after it starts.")
        if longest and pointed.end - pointed.start > longest:
            raise UsageError(f"An example may last up to {longest / 60:.0f} minutes. Point at a part of it.")
    return pointed


def shown(folder: LibraryFolder, encoder: LiveEncoder, like: Iterable[Pointed], unlike: Iterable[Pointed]) -> Shown:
    if not (pictured := folder.videos.pictured()):
        raise TimespotError(f"Examples are compared with pictures, and the library {folder.path} has none.")
    usual = folder.pictures.usual_row(pictured)

    def picture(each: Pointed) -> np.ndarray:
        if each.start is None:
            return _photo(encoder, Path(each.file))
        span = Span(each.start, each.end or each.start)
        return mean_picture(_footage(folder, encoder, each.file, span), span)

    photos, moments = {}, {}
    for each in like:
        if each.start is None or each.end is None:
            photos[each.name] = picture(each)
        else:
            features = _footage(folder, encoder, each.file, Span(each.start, each.end))
            moments[each.name] = example_from(features, Span(each.start, min(each.end, features.duration)), usual)
    return Shown(usual, moments, photos, list(map(picture, unlike)))


def _photo(encoder: LiveEncoder, path: Path) -> np.ndarray:
    from timespot.media.decode.photo import NotAPhoto, read_photo  # loads Pillow

    if not path.suffix and not path.exists():
        raise UsageError(f"There is no picture called {path}. For a video, add the times: {path.name}@1:05-1:10")
    try:
        return encoder.photo(read_photo(path))
    except NotAPhoto as error:
        raise TimespotError(f"{error} For a video, add the times: {path.name}@1:05-1:10") from error


def _footage(folder: LibraryFolder, encoder: LiveEncoder, name: str, span: Span) -> Features:
    """From the library; or, of a video that is not in it as it now is, encoded for this search."""
    try:
        entry = folder.videos.named(name)
    except UnclearName:
        if not Path(name).is_file():
            raise
    else:
        if entry.ready and entry.state() != "changed":
            _check_inside(name, span, entry.duration)
            return folder.pictures.features(entry, surroundings_of(span))
        name = entry.path
    with reading(Path(name)):
        video, context = inspect(Path(name)), min(_MOST_CONTEXT, Reach.of(span.length).far) if span.length else 0
        _check_inside(name, span, video.duration)
        return encoder.stretch(video, Span(span.start - context, span.end + context))


def _check_inside(name: str, span: Span, duration: float) -> None:
    if span.start >= duration:
        raise UsageError(f"The example starts at {format_time(span.start)}, but {name} lasts {format_time(duration)}.")
