"""Single calls on files, which are indexed first if need be."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from timespot.api.library import Library
from timespot.api.outline import Outline
from timespot.api.results import Results
from timespot.api.runs import Runs, lists_for
from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.core.outputs import Output
from timespot.core.progress import Progress, silent
from timespot.core.spans import PICTURE, SPEECH
from timespot.core.words import Utterance
from timespot.exporting.subtitles import transcript_output
from timespot.index.update import Options, update
from timespot.media.decode.probe import inspect, inspect_any, log_warnings
from timespot.models.encoder.registry import encoder_spec, recorded_name
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.notes.step_lists import as_steps
from timespot.search import ZERO_SHOT, Model, Steps, check_request, grounder_for, judge_for, load_model
from timespot.store.folder import LibraryFolder

_JUDGING = "judge", "judge_model", "budget"


@naming_wrong_types
def find(
    video: PathLike,
    sentence: str,
    *,
    top: int = 5,
    model: PathLike | Model = ZERO_SHOT,
    library: PathLike | Library | None = None,
    encoder: str | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    judge: str | None = None,
    judge_model: str | None = None,
    budget: float | None = None,
    progress: Progress = silent,
) -> Results:
    """Find a sentence's moments in one video. It is indexed first, so a second question is quick.

    Args:
        video: A file, or the name of a video in the library.
        sentence: A description or a question.
        top: How many moments to give at most.
        model: "zero-shot", a folder that `train` or `teach` wrote, or a loaded model.
        library: Where the video's features are kept. By default the user's own library.
        encoder: As for `Library.index`. By default the library's, the model's, or SigLIP 2.
        plot: A picture to draw: how well the picture fits over time, and the first moments' thumbnails.
        force: Replace `plot` even if it is not an earlier plot, unchanged.
        judge: As for `Library.search`; and so are `judge_model` and `budget`.
        progress: Called with what is being done, how much is done, and the total.

    Returns:
        Moments, as `Library.search` gives them.

    Example:
        >>> best = timespot.find("footage/day one.mp4", "a red mug")[0]
    """
    sentence, path = check_request(sentence, top), Path(os.path.realpath(Path(video)))
    loaded, opened, judging = load_model(model), _library(library), _judging(judge, judge_model, budget)
    if is_known := not path.exists() and not Path(video).is_absolute() and bool(opened.encoder):
        path = Path(opened.video(video).path)
    picture = _plot(plot, force, [path])
    if picture:
        inspect(path)  # a file of sound has no picture to plot
    if not is_known:
        _index_one(opened, video, loaded, encoder, progress)
    moments = opened.search(sentence, video=path, top=top, model=loaded, progress=progress, **judging)
    if picture:
        from timespot.exporting.figures import plot_moments

        with picture.writing() as target:
            plot_moments(path, sentence, opened.curve(sentence, path, model=loaded), moments, target)
    return moments


@naming_wrong_types
def steps(
    video: PathLike,
    steps: PathLike | Sequence[str],
    *,
    model: PathLike | Model = ZERO_SHOT,
    channels: str | Iterable[str] | None = None,
    in_order: bool = False,
    library: PathLike | Library | None = None,
    encoder: str | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    judge: str | None = None,
    judge_model: str | None = None,
    budget: float | None = None,
    progress: Progress = silent,
) -> Steps:
    """Find when each step of a recipe, checklist or procedure began and ended, as `Library.steps` does.

    Args:
        video: A file, which is indexed first; or the name of a video in the library, which need not be at hand.
        steps: Sentences in their order, or a text file with one a line.
        channels: "picture" leaves the library's notes out.
        in_order: Place no step out of the list's order.
        plot: A picture to draw: each step as a bar on the video's timeline. The other arguments are as for `find`.

    Returns:
        One `Step` for each, in the list's order, and the list's `verdict`.

    Example:
        >>> mug, door = timespot.steps("footage/day one.mp4", ["take the red mug", "open the blue door"])
    """
    video, sentences, judging = Path(video), as_steps(steps), _judging(judge, judge_model, budget)
    loaded, opened, picture = load_model(model), _library(library), _plot(plot, force, [video])
    _index_unless_a_name(opened, video, loaded, encoder, progress)
    found = opened.steps(
        video, sentences, model=loaded, channels=channels, in_order=in_order, progress=progress, **judging
    )
    if picture:
        from timespot.exporting.figures import plot_steps

        indexed = opened.video(video)
        with picture.writing() as target:
            plot_steps(Path(indexed.path), indexed.duration, found, target)
    return found


@naming_wrong_types
def runs(
    videos: PathLike | Iterable[PathLike] | Mapping[Any, PathLike | Sequence[str]],
    steps: PathLike | Sequence[str] | None = None,
    *,
    model: PathLike | Model = ZERO_SHOT,
    library: PathLike | Library | None = None,
    encoder: str | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Runs:
    """Compare several recordings of one procedure, as `Library.runs` does.

    Args:
        videos: Files or folders, whose pictures are indexed first; or names of videos in the library.
        plot: A picture to draw: the runs one under another.
        options: As for `Library.runs`. The other arguments are as for `steps`.

    Example:
        >>> runs = timespot.runs("footage", ["a green field", "a blue door"])
        >>> runs.export("runs.xlsx")
    """
    lists, loaded, opened = dict(lists_for(videos, steps)), load_model(model), _library(library)
    judge_for(*map(options.get, _JUDGING))  # refuse before the long wait
    picture = _plot(plot, force, paths := [Path(str(name)) for name in lists])
    _index_pictures(opened, paths, loaded, encoder, progress)
    found = opened.runs(lists, model=loaded, progress=progress, **options)
    if picture:
        from timespot.exporting.figures import plot_runs

        with picture.writing() as target:
            plot_runs(found, target)
    return found


@naming_wrong_types
def outline(
    video: PathLike | None = None,
    *,
    library: PathLike | Library | None = None,
    encoder: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Outline:
    """Cut a video into chapters, as `Library.outline` does.

    Args:
        video: A file, which is indexed first; or the name of a video or folder in the library.
        options: As for `Library.outline`. The other arguments are as for `find`.

    Example:
        >>> chapters = timespot.outline("footage/day one.mp4")
        >>> library.export(chapters.clips(), "storyboard.jpg")
        []
    """
    opened = _library(library)
    if options.get("describe"):
        judge_for(*map(options.get, _JUDGING), needed=True)  # refuse before the long wait
    if video is not None:
        _index_unless_a_name(opened, Path(video), load_model(ZERO_SHOT), encoder, progress)
    return opened.outline(video, progress=progress, **options)


@naming_wrong_types
def transcript(
    video: PathLike,
    out: PathLike | None = None,
    *,
    library: PathLike | Library | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> list[Utterance]:
    """What is said in a video, as `Library.transcript` gives it.

    Args:
        video: A file, whose speech is indexed first; or the name of a video in the library.
        out: A file to write it to as well: .srt, .vtt or .txt.
        library: Where the transcript is kept. By default the user's own library.
        force: Replace `out` even if this call did not write it, or it has changed since.
        progress: Called with what is being done, how much is done, and the total.

    Example:
        >>> timespot.transcript("footage/day one.mp4")
        []
    """
    video, opened = Path(video), _library(library)
    if out is not None:
        transcript_output(Path(out), force)  # refuse before the long wait
    if video.is_file() or not opened.encoder:
        _index_channel(opened, video, SPEECH, progress)
    return opened.transcript(video, out, force=force)


def _judging(judge: str | None, model: str | None, budget: float | None) -> dict[str, Any]:
    judge_for(judge, model, budget)  # refuse before the long wait
    return {"judge": judge, "judge_model": model, "budget": budget}


def _library(library: PathLike | Library | None) -> Library:
    return library if isinstance(library, Library) else Library(library)


def _plot(plot: PathLike | None, force: bool, inputs: Iterable[Path]) -> Output | None:
    if plot is None:
        return None
    from timespot.exporting.figures import plot_output  # loads Matplotlib

    return plot_output(Path(plot), force, inputs)


def _index_one(library: Library, video: PathLike, model: Model, encoder: str | None, progress: Progress) -> None:
    path = Path(os.path.realpath(video))
    if path.is_dir():
        raise TimespotError(f"{video} is a folder.", "Run timespot index on it, then timespot search.", kind="folder")
    encoder, stride = _encoder_for(library, model, encoder)
    found = inspect_any(path)  # a bad file is an error here, where `index` would only warn of it
    report = library.index(path, encoder=encoder, stride=stride, progress=progress)
    if report.failed:
        raise TimespotError(report.failed[str(path)])
    if not report.done:  # `index` has not opened the file, and so has said nothing of it
        log_warnings(found)


def _index_unless_a_name(library: Library, video: Path, model: Model, encoder: str | None, progress: Progress) -> None:
    """With its picture, whatever channels the library remembers."""
    if video.is_file() or not library.encoder:
        _index_one(library, video, model, encoder, progress)
        _index_channel(library, video, PICTURE, progress)


def _encoder_for(library: Library, model: Model, encoder: str | None) -> tuple[str, float | None]:
    """And the stride, if a new library needs the model's. A model that does not suit is refused before the wait."""
    encoder = recorded_name(encoder) if encoder else library.encoder or model.encoder or DEFAULT_ENCODER
    stride = LibraryFolder(library.path).stride if library.encoder else model.stride
    grounder_for(model, encoder, stride, f"the library {library.path}" if library.encoder else "a new library")
    is_own = library.encoder or not stride or math.isclose(stride, encoder_spec(encoder).stride, rel_tol=0.01)
    return encoder, None if is_own else stride


def _index_pictures(
    library: Library, names: Sequence[Path], model: Model, encoder: str | None, progress: Progress
) -> None:
    """Of those that are on the disk. A folder brings back no forgotten video, and its bad files only warn."""
    encoder, stride = _encoder_for(library, model, encoder)
    for is_file in (False, True):
        paths = [Path(os.path.realpath(name)) for name in names if name.exists() and name.is_file() == is_file]
        options = Options(encoder, stride=stride, channels=PICTURE, remember=False, named=is_file)
        if paths and (failed := update(LibraryFolder(library.path), paths, options, progress).failed) and is_file:
            raise TimespotError(next(iter(failed.values())))


def _index_channel(library: Library, video: Path, channel: str, progress: Progress) -> None:
    """Make one track, whatever channels the library remembers."""
    inspect_any(path := Path(os.path.realpath(video)))
    report = update(LibraryFolder(library.path), [path], Options(channels=channel, remember=False), progress)
    if report.failed:
        raise TimespotError(report.failed[str(path)])
