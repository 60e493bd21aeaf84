"""Commands for people's own footage."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import timespot
from timespot.cli import options, output
from timespot.grounders.models import ZERO_SHOT
from timespot.search.parse import DEFAULT_BUDGET
from timespot.timeline.clock import format_time, parse_time

app = Typer()


@app.command()
def find(
    video: Path,
    sentence: options.Sentence,
    top: options.Top = 5,
    model: options.ModelName = ZERO_SHOT,
    plot: Annotated[Path | None, Option(help="Draw the score over time and thumbnails to this picture.")] = None,
    library: options.LibraryPath = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    """Find a sentence's moment in one video."""
    with output.progress_shown() as progress:
        moments = timespot.find(
            video, sentence, top=top, model=model, library=library, encoder=encoder, plot=plot, progress=progress
        )
    output.print_moments(sentence, moments, as_json)


@app.command()
def index(
    paths: Annotated[list[Path], Argument(help="Videos, recordings, folders of them, or folders that extract wrote.")],
    library: options.LibraryPath = None,
    encoder: options.Encoder = None,
    precision: options.Precision = "auto",
    channels: options.Tracks = None,
    narration: Annotated[bool | None, Option(help="Their speech says what is being done, and teaches.")] = None,
    speech_model: options.SpeechModel = None,
    language: options.Language = None,
    words: options.Words = None,
) -> None:
    """Add videos to a library, doing only what is missing."""
    with output.progress_shown() as progress:
        report = timespot.Library(library).index(
            paths,
            encoder=encoder,
            precision=precision,
            channels=channels,
            narration=narration,
            speech_model=speech_model,
            language=language,
            words=words,
            progress=progress,
        )
    output.finish(report, "indexed")


@app.command()
def search(
    sentence: options.Sentence = "",
    like: Annotated[
        list[str] | None, Option(metavar="EXAMPLE", help="A picture, or VIDEO@START-END. Repeat for more.")
    ] = None,
    unlike: Annotated[list[str] | None, Option(metavar="EXAMPLE", help="An example of what is not wanted.")] = None,
    channels: options.Channels = None,
    library: options.LibraryPath = None,
    video: Annotated[Path | None, Option(help="Search only this video or folder.")] = None,
    top: options.Top = 5,
    model: options.ModelName = ZERO_SHOT,
    every: Annotated[bool, Option("--all", help="Each occurrence once, however many there are.")] = False,
    closer: Annotated[bool, Option("--closer", help="Look again in the videos, for small and brief things.")] = False,
    budget: Annotated[float, Option(help="The seconds that --closer may take.")] = DEFAULT_BUDGET,
    as_json: options.AsJson = False,
) -> None:
    """Find the moments in a library that fit a sentence, some examples, or both."""
    moments = timespot.Library(library).search(
        sentence,
        like=like or (),
        unlike=unlike or (),
        channels=channels,
        video=video,
        top=top,
        model=model,
        all=every,
        closer=closer,
        budget=budget,
    )
    output.print_moments(sentence, moments, as_json)


@app.command()
def steps(
    video: Annotated[Path, Argument(help="A file, or the name of a video in the library.")],
    steps: Annotated[Path, Argument(help="A text file with one step a line, numbered or not.")],
    model: options.ModelName = ZERO_SHOT,
    channels: options.Channels = None,
    plot: Annotated[Path | None, Option(help="Draw the steps on a timeline to this picture.")] = None,
    library: options.LibraryPath = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    """Find when each step of a recipe or procedure began and ended."""
    opened = timespot.Library(library)
    with output.progress_shown() as progress:
        found = timespot.steps(
            video, steps, model=model, channels=channels, library=opened, encoder=encoder, plot=plot, progress=progress
        )
    output.print_steps(opened.video(video).path, found, as_json)


@app.command()
def transcript(
    video: Annotated[Path, Argument(help="A file, or the name of a video in the library.")],
    out: Annotated[Path | None, Option("--output", "-o", help="A new .srt, .vtt or .txt file to write.")] = None,
    library: options.LibraryPath = None,
    as_json: options.AsJson = False,
) -> None:
    """Print or save what is said in a video."""
    opened = timespot.Library(library)
    with output.progress_shown() as progress:
        said = timespot.transcript(video, out, library=opened, progress=progress)
    if as_json:
        output.print_json({"video": opened.video(video).path, "utterances": [asdict(each) for each in said]})
    elif said and not out:
        output.print_table(("start", "end", "text"), [(format_time(u.start), format_time(u.end), u.text) for u in said])
    if not said:
        output.tell("No speech was heard.")


@app.command("list")
def list_videos(library: options.LibraryPath = None, as_json: options.AsJson = False) -> None:
    """List a library's fully indexed videos, and its recordings of sound."""
    opened = timespot.Library(library)
    videos, sounds = opened.videos(), opened.sounds()
    if as_json:
        output.print_json(
            {"videos": [asdict(video) for video in videos]}
            | ({"sounds": [asdict(sound) for sound in sounds]} if sounds else {})
        )
    elif videos or sounds:
        for heading, files in (("video", videos), ("words only", sounds)):
            if files:
                output.print_table(("length", heading), [(format_time(file.duration), file.path) for file in files])
    else:
        output.tell(f"The library {opened.path} has no videos yet. Add some with: timespot index FOLDER")


@app.command()
def forget(paths: options.Videos, library: options.LibraryPath = None) -> None:
    """Drop videos from a library. The files stay."""
    print(f"{len(timespot.Library(library).forget(paths))} forgotten.")


@app.command()
def probe(video: Path, as_json: options.AsJson = False) -> None:
    """Show a video's length and displayed size."""
    found = timespot.probe(video)
    if as_json:
        output.print_json(asdict(found))
    else:
        print(
            f"{format_time(found.duration)}, {found.width}×{found.height}, {'with' if found.has_audio else 'no'} sound"
        )


@app.command()
def cut(
    video: Path,
    start: Annotated[str, Argument(help="Seconds, m:ss or h:mm:ss.")],
    end: Annotated[str, Argument(help="Likewise.")],
    out: options.Output,
) -> None:
    """Export a moment as an MP4 clip."""
    output.tell(f"Wrote {timespot.cut(video, parse_time(start), parse_time(end), out)}.")


@app.command()
def serve(
    library: options.LibraryPath = None,
    model: options.ModelName = ZERO_SHOT,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="TIMESPOT_TOKEN", help="A secret that every visitor must have.")] = None,
) -> None:
    """Search, watch, correct and export in the browser."""
    from timespot.web.server import run

    run(timespot.Library(library), model, host, port, token)
