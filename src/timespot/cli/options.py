"""Arguments that several commands share, and how they reach the Python calls."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from timespot.core import encoder

Sentence = Annotated[str, Argument(help="What to look for: a description or a question.")]
Video = Annotated[Path, Argument(help="A video file, or the name of one in the library.")]
Videos = Annotated[list[Path], Argument(help="Videos, or folders to look through.")]
LibraryPath = Annotated[
    Path | None, Option("--library", help="The library's folder. [default: TIMESPOT_LIBRARY, or your own]")
]
ModelName = Annotated[str, Option("--model", help="zero-shot, random, or a model folder from train or teach.")]
Channels = Annotated[
    list[str] | None,
    Option("--in", metavar="CHANNELS", help="Of picture,speech,screen,notes,descriptions. [default: all]"),
]
Encoder = Annotated[
    str | None,
    Option(help="A model's id or folder, egovlp.pth, or an installed encoder. [default: the one in use, or SigLIP 2]"),
]
Tracks = Annotated[
    list[str] | None,
    Option(
        "--channels",
        metavar="picture,speech,screen",
        help="What to take from the videos. A new library takes picture and speech; extract takes picture.",
    ),
]
SpeechModel = Annotated[str | None, Option(help="A Whisper id or folder. [default: openai/whisper-base]")]
Language = Annotated[str | None, Option(help="The language that is spoken, such as en or de. [default: detected]")]
Words = Annotated[str | None, Option(help="Your own terms, with commas between, as they should be spelled.")]
NewStride = Annotated[
    float | None, Option("--stride", help="Seconds from one row of features to the next. By default the encoder's own.")
]
Precision = Annotated[
    encoder.Precision, Option(help="auto is the fastest here, and may blend rows that hardly change. fp32 is exact.")
]
Judge = Annotated[
    str | None,
    Option(metavar="URL|off", help="What looks at the best candidates. [default: as timespot judge set it]"),
]
JudgeModel = Annotated[str | None, Option(metavar="NAME", help="The judge's model, if there is a choice.")]
Budget = Annotated[float | None, Option(metavar="SECONDS", help="The time that a judge may take. [default: 60]")]
Within = Annotated[list[Path] | None, Option("--video", help="Search only this video or folder. Repeat for more.")]
Order = Annotated[Literal["best", "first", "last"] | None, Option(help="By score, or by recording time.")]
After = Annotated[str | None, Option(metavar="EVENT", help="Only after this: a sentence, or VIDEO@TIME.")]
Before = Annotated[str | None, Option(metavar="EVENT", help="Only before this.")]
Since = Annotated[str | None, Option(metavar="DATE", help="Such as 2026-03-01 or 2026-03-01T14:30.")]
Until = Annotated[str | None, Option(metavar="DATE", help="A day is included whole.")]
Literally = Annotated[bool, Option("--literal", help="Read no words of the sentence as time.")]
Top = Annotated[int, Option(help="How many moments to give.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
_FORMATS = (
    ".csv; a timeline as .fcpxml, .xml, .otio or .edl; chapters as .srt, .vtt or .txt; a .jpg or .png storyboard; "
    "or an .mp4 reel."
)
Export = Annotated[Path | None, Option(metavar="FILE", help=f"Write the results as {_FORMATS}")]
ExportFile = Annotated[Path, Argument(metavar="FILE", help=f"The file to write: {_FORMATS}")]
Pad = Annotated[float, Option(metavar="SECONDS", help="Add this much before and after each exported result.")]
Force = Annotated[bool, Option("--force", help="Replace a file that this command did not write, or that has changed.")]
ModelOut = Annotated[Path, Option("--out", help="The model folder to write.")]
Annotations = Annotated[
    list[Path], Option("--annotations", help="Annotations in any known format; repeat for more files.")
]
Split = Annotated[str | None, Option(help="Use only this split, such as test.")]
MadeBy = Annotated[str | None, Option("--encoder", help="The encoder that made the features, if they do not say.")]
Stride = Annotated[float | None, Option(help="Seconds per row, for features that do not record it.")]


def passed_on(given: dict[str, Any], *calls: Callable[..., object]) -> dict[str, Any]:
    """Those of a command's `locals()` that the calls take by the same name. One that is None keeps its default."""
    names = (name for call in calls for name in inspect.signature(call).parameters)
    return {name: given[name] for name in names if given.get(name) is not None}
