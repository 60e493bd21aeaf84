"""Commands for teaching by narration."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import timespot
from timespot.cli import options, output
from timespot.workflows.narrations import DEFAULT_SPEECH

app = Typer()


@app.command()
def narrations(
    videos: options.Videos,
    out: options.Output,
    model: Annotated[str, Option(help="A Whisper id or folder.")] = DEFAULT_SPEECH,
    language: Annotated[str | None, Option(help="A code such as en or de. [default: judged by ear]")] = None,
    words: Annotated[str | None, Option(help="Your own terms, with commas between, as they should be spelled.")] = None,
) -> None:
    """Transcribe what is said in videos into notes."""
    with output.progress_shown() as progress:
        report = timespot.narrations(videos, out, model=model, language=language, words=words, progress=progress)
    output.finish(report, "transcribed")


@app.command()
def teach(
    out: options.ModelOut,
    notes: Annotated[
        list[Path] | None, Argument(help="JSONL, SRT, WebVTT, CSV or .xlsx; added to the viewer's.")
    ] = None,
    library: options.LibraryPath = None,
) -> None:
    """Train a model on notes about a library's videos."""
    with output.progress_shown() as progress:
        lesson = timespot.teach(notes or [], out, library=library, progress=progress)
    print(lesson.summary)
    output.tell(f"Use it with: --model {out}" if lesson.helped else "It learns best what several notes say alike.")
