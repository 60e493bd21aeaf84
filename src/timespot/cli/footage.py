"""Commands for videos, and for keeping a library of them."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import timespot
from timespot.cli import options, output, reports, results
from timespot.core.clock import format_time
from timespot.core.progress import Progress, silent

app = Typer()

_LISTS = {
    "ready": ("videos", "video"),
    "unfinished": ("unfinished", "quick pass only"),
    "words": ("sounds", "words only"),
    "displaced": ("displaced", "displaced by another video"),
}
"""For each state that is listed, its key in JSON and its heading."""
_KEYS = "path", "duration", "recorded", "recorded_from", "timecode", "missing", "copies"


@app.command()
def index(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Videos, recordings, folders of them, or folders that extract wrote. [default: the library's]"),
    ] = None,
    library: options.LibraryPath = None,
    encoder: options.Encoder = None,
    stride: options.NewStride = None,
    precision: options.Precision = "auto",
    channels: options.Tracks = None,
    narration: Annotated[bool | None, Option(help="Learn from their speech, which says what is being done.")] = None,
    speech_model: options.SpeechModel = None,
    language: options.Language = None,
    words: options.Words = None,
    quick: Annotated[bool, Option("--quick", help="Stop after the first pass, which makes them searchable.")] = False,
    watch: Annotated[bool, Option("--watch", help="Go on, and index new files as they are copied in.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Add videos to a library, doing only what is missing."""
    opened, given = timespot.Library(library), options.passed_on(locals(), timespot.Library.index)
    if watch:
        _watch(opened, given, as_json)
        return
    with output.progress_shown() as progress:
        report = opened.index(**given, progress=progress)
    reports.finish(report, "indexed", as_json)


def _watch(library: "timespot.Library", given: dict[str, Any], as_json: bool) -> None:
    progress: Progress = silent  # each batch gets a bar of its own
    batches = library.watch(**given, progress=lambda *state: progress(*state))
    output.tell(f"Watching {', '.join(library.folders()) or 'the files of the library'}. Press Ctrl+C to stop.")
    with suppress(KeyboardInterrupt):
        while True:
            with output.progress_shown(first_label="") as progress:
                report = next(batches)
            reports.show(report, "indexed", as_json)


@app.command("list")
def list_videos(library: options.LibraryPath = None, as_json: options.AsJson = False) -> None:
    """List a library's videos and recordings of sound, and how far each is indexed."""
    opened = timespot.Library(library)
    videos, lists = [video for video in opened.videos("all") if video.state in _LISTS], {"videos": list[dict]()}
    for state, (key, heading) in _LISTS.items():
        if files := [video for video in videos if video.state == state]:
            lists[key] = [{key: getattr(file, key) for key in _KEYS} for file in files]
            if not as_json:
                results.print_files(files, heading)
    if as_json:
        output.print_json(lists)
    elif not videos:
        output.tell(f"The library {opened.path} has no videos yet. Add some with: timespot index FOLDER")
    reports.tell_missing([video.path for video in videos if video.missing])


@app.command()
def forget(
    paths: Annotated[list[Path] | None, Argument(help="Videos, or folders of them.")] = None,
    library: options.LibraryPath = None,
    missing: Annotated[bool, Option("--missing", help="Only those whose files are not there now.")] = False,
) -> None:
    """Drop videos from a library. The files and the notes stay."""
    print(f"{len(timespot.Library(library).forget(paths or None, missing=missing))} forgotten.")


@app.command()
def backup(
    file: Annotated[Path, Argument(help="The zip to write.")],
    library: options.LibraryPath = None,
    force: options.Force = False,
) -> None:
    """Save all that cannot be computed again: notes, collections, models and settings."""
    timespot.Library(library).backup(file, force=force)
    output.tell(f"Wrote {file}.")


@app.command()
def restore(
    file: Annotated[Path | None, Argument(help="A backup. [default: only mend the library's damaged files]")] = None,
    library: options.LibraryPath = None,
) -> None:
    """Merge a backup into a library. No note is deleted or doubled."""
    added = (opened := timespot.Library(library)).restore(file)
    print(f"Added notes: {added.notes}; kept moments: {added.moments}; models: {added.models}.")
    if added.step_lists:
        output.tell(f"Added lists of steps: {added.step_lists}.")
    if added.folders:
        output.tell(f"Added the folders {', '.join(added.folders)}.")
    if waiting := sum(note.missing for note in opened.notes()):
        output.tell(f"Notes without footage: {waiting}. Wherever it lies now, run: timespot index FOLDER")


@app.command()
def probe(video: options.Video, library: options.LibraryPath = None, as_json: options.AsJson = False) -> None:
    """Show a video's length, displayed size, recording time and timecode."""
    found = timespot.probe(_file(video, library))
    if as_json:
        output.print_json(asdict(found))
    else:
        sound = "with sound" if found.has_audio else "no sound"
        print(f"{format_time(found.duration)}, {found.width}×{found.height}, {sound}")
        print(f"Recorded: {results.recorded(found.recorded, found.recorded_from) or 'unknown'}")
        if found.timecode:
            print(f"Timecode: {found.timecode}")


@app.command()
def cut(
    video: options.Video,
    start: Annotated[str, Argument(help="Seconds, m:ss or h:mm:ss.")],
    end: Annotated[str, Argument(help="In the same form.")],
    out: options.Output,
    force: options.Force = False,
    library: options.LibraryPath = None,
) -> None:
    """Export a moment as an MP4 clip."""
    output.tell(f"Wrote {timespot.cut(_file(video, library), start, end, out, force=force)}.")


def _file(video: Path, library: Path | None) -> Path:
    """What is not a file may be the name of a video in the library."""
    if video.exists() or video.is_absolute() or not (opened := timespot.Library(library)).encoder:
        return video
    return Path(opened.media(video).path)
