"""Commands for training and scoring on benchmarks."""

import logging
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option, Typer

import timespot
from timespot.cli import options, output, reports

log = logging.getLogger(__name__)

app = Typer()
Format = Literal["native", "ego4d", "qvhighlights"]
MadSpans = Literal["ext_timestamps", "timestamps"]
Form = Annotated[Format, Option("--format", help="ego4d and qvhighlights are challenge submissions.")]


@app.command()
def extract(
    paths: options.Videos,
    out: Annotated[Path, Option(help="The folder of features to write.")],
    encoder: options.Encoder = None,
    stride: options.NewStride = None,
    precision: options.Precision = "auto",
    channels: options.Tracks = None,
    speech_model: options.SpeechModel = None,
    language: options.Language = None,
    words: options.Words = None,
    ray: Annotated[str | None, Option(help="A Ray cluster's address, or local to start one.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write videos' features to a folder."""
    with output.progress_shown() as progress:
        report = timespot.extract(**options.passed_on(locals(), timespot.extract))
    reports.finish(report, "extracted", as_json)


@app.command()
def convert(
    annotations: Annotated[list[Path], Argument(help="Annotations in any known format.")],
    out: options.Output,
    hold_out: Annotated[tuple[float, float] | None, Option(help="Shares of the videos for val and for test.")] = None,
    distinct: Annotated[bool, Option("--distinct", help="Drop val and test sentences said twice in a video.")] = False,
    mad_spans: Annotated[MadSpans | None, Option(help="Which of MAD's spans to keep. CONE uses timestamps.")] = None,
    force: options.Force = False,
) -> None:
    """Rewrite annotations as timespot's JSON Lines."""
    count = timespot.convert(annotations, out, hold_out=hold_out, distinct=distinct, mad_spans=mad_spans, force=force)
    output.tell(f"Wrote {count} queries to {out}.")


@app.command()
def train(
    recipe: Annotated[
        str, Argument(help="spotter, climer, cone, vslnet, moment-detr, cone-ego4d, ... or a TOML file.")
    ],
    out: options.ModelOut,
    annotations: Annotated[
        list[Path] | None, Option(help="One or more files of annotations, in any known format.")
    ] = None,
    features: Annotated[Path | None, Option(help="A folder, HDF5 file or LMDB of features.")] = None,
    encoder: options.MadeBy = None,
    library: Annotated[Path | None, Option(help="Or train on this library's notes. [default: your own]")] = None,
    hold_out: Annotated[float | None, Option(help="The share of those kept for comparing. [default: 0.2]")] = None,
    more: Annotated[list[Path] | None, Argument(hidden=True, metavar="")] = None,
    stride: options.Stride = None,
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    overrides: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a recipe's key.")] = None,
    init: Annotated[Path | None, Option(metavar="MODEL", help="Start from this trained model.")] = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Train a model. Repeat the command to resume."""
    output.speak_from_one_process()
    annotations, settings = (annotations or []) + (more or []) or None, dict(map(parse_override, overrides or ()))
    with output.progress_shown() as progress:
        comparison = timespot.train(**options.passed_on(locals(), timespot.train)).comparison
    log.info("Wrote the model %s.", out)
    if as_json:
        output.print_json({"model": str(out), "comparison": comparison and asdict(comparison)})
    elif comparison:
        print(comparison.summary)


@app.command("convert-model")
def convert_model(
    checkpoint: Annotated[Path, Argument(help="One that CONE's authors' code saved, such as model_best.ckpt.")],
    out: options.ModelOut,
    force: options.Force = False,
) -> None:
    """Make a model of CONE's checkpoint."""
    timespot.convert_model(checkpoint, out, force=force)
    output.tell(f"Wrote the model {out}.")


def parse_override(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML or else plain text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise BadParameter(f"--set takes KEY=VALUE, not {text!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()


@app.command()
def predict(
    model: Annotated[str, Argument(help="A folder that train or teach wrote, zero-shot, random or random-unsorted.")],
    annotations: options.Annotations,
    out: options.Output,
    split: options.Split = None,
    features: Annotated[Path | None, Option(help="A folder, HDF5 file or LMDB of features.")] = None,
    stride: options.Stride = None,
    videos: Annotated[Path | None, Option(help="A folder of raw videos, in place of features.")] = None,
    encoder: Annotated[
        str | None, Option(help="For the videos; or that made the features, if they do not say.")
    ] = None,
    form: Form = "native",
    top: options.Top = 10,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key that needs no new training.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Answer every query of an annotation file."""
    output.speak_from_one_process()
    settings = dict(map(parse_override, overrides or ()))
    with output.progress_shown() as progress:
        count = timespot.predict(**options.passed_on(locals(), timespot.predict), format=form, distributed=True)
    log.info("Wrote %d predictions to %s.", count, out)


@app.command()
def ensemble(
    predictions: Annotated[list[Path], Argument(help="Two or more files that predict wrote in the native format.")],
    out: options.Output,
    form: Form = "native",
    annotations: Annotated[Path | None, Option(help="The queries that a submission must list.")] = None,
    force: options.Force = False,
) -> None:
    """Merge several models' predictions, as CONE does."""
    timespot.ensemble(predictions, out, format=form, annotations=annotations, force=force)
    output.tell(f"Wrote {out}.")
