"""From a recipe, queries and their features to a model folder."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from timespot.common.errors import TimespotError, UsageError
from timespot.common.progress import Progress, silent
from timespot.datasets.query import Query
from timespot.encoders.hub import canonical
from timespot.encoders.text import STORED, TextSource
from timespot.evaluation.metrics import PROTOCOLS, score
from timespot.grounders.examples import TrainingSet
from timespot.grounders.models import check_destination, method_class, write_trained
from timespot.grounders.trainable import Shape, Trainable
from timespot.timeline.rows import Features
from timespot.timeline.spans import Span
from timespot.training.destination import keeping_earlier_model
from timespot.training.loop import Run, start_accelerator
from timespot.training.recipe import Recipe
from timespot.training.validation import Validation

log = logging.getLogger(__name__)

DEFAULT_TEXT = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Corpus:
    train: Sequence[Query]
    val: Sequence[Query]
    load: Callable[[Query], Features]
    encoder: str | None


def fit(
    recipe: Recipe, corpus: Corpus, out: Path, seed: int, progress: Progress = silent, *, keep_earlier: bool = True
) -> None:
    if seed < 0:
        raise UsageError(f"The seed must not be negative, but is {seed}.")
    probe = Query("", "", "", (Span(0, 1),))
    if unknown := set(recipe.train.select) - score([probe], {}, PROTOCOLS[recipe.train.protocol]).keys():
        raise UsageError(f"train.select names {min(unknown)}, which the {recipe.train.protocol} protocol lacks.")
    accelerator = start_accelerator()
    check_destination(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", timeout=0) if accelerator.is_main_process else nullcontext():
            model, data = build(recipe, corpus, seed)
            validation = Validation(model, corpus.val, corpus.load, recipe.train)
            record = {"recipe": recipe.model_dump(exclude={"model"}), "seed": seed, "queries": len(data.examples)}
            record["processes"] = accelerator.num_processes
            described = recipe, seed, accelerator.num_processes, corpus.train, corpus.val, model.shape

            def keep(metrics: dict[str, float]) -> None:
                model.threshold = validation.threshold
                write_trained(out, recipe.method, model, record | {"best": metrics})

            digest = hashlib.sha256(repr(described).encode()).hexdigest()
            with keeping_earlier_model(out) if keep_earlier and accelerator.is_main_process else nullcontext():
                Run(accelerator, model, data, recipe.train, seed, out, digest, validation, keep, progress).fit()
    except Timeout as error:
        raise TimespotError(f"Another run is training into {out}.") from error


def build(recipe: Recipe, corpus: Corpus, seed: int) -> tuple[Trainable, TrainingSet]:
    """A new model and what it will train on."""
    method, queries = method_class(recipe.method), _labelled(corpus.train, recipe)
    sentences = _text_model(recipe.data.sentences, corpus.encoder)
    tokens = sentences if recipe.data.tokens == "same" else _text_model(recipe.data.tokens, corpus.encoder)
    source = TextSource(sentences, tokens if method.reads_tokens else None)
    texts = source.embed([query.text for query in queries], [query.id for query in queries])
    data = TrainingSet(queries, texts, corpus.load)
    shape = Shape(
        encoder=corpus.encoder,
        stride=float(np.median(data.strides)),
        video_width=data.width,
        sentences=source.sentences,
        sentence_width=len(texts[0].vector),
        tokens=source.tokens,
        token_width=texts[0].tokens.shape[1],
        aligned=sentences == corpus.encoder if recipe.data.aligned is None else recipe.data.aligned,
    )
    if shape.aligned and shape.sentence_width != shape.video_width:
        widths = f"{shape.sentence_width} numbers and the video's {shape.video_width}"
        raise TimespotError(f"The sentence vectors have {widths}, so they share no space. Set data.aligned=false.")
    torch.manual_seed(seed)
    model = method.create(recipe.settings, shape, data)
    data.use(model.inputs)
    return model, data


def _text_model(name: str, encoder: str | None) -> str:
    if name == "encoder" and encoder is None:
        raise TimespotError('These features record no encoder, so name a text model or "stored:PATH" in [data].')
    if name in ("auto", "encoder"):
        return encoder or DEFAULT_TEXT
    return STORED + str(Path(name.removeprefix(STORED)).resolve()) if name.startswith(STORED) else canonical(name)


def _labelled(queries: Sequence[Query], recipe: Recipe) -> list[Query]:
    keep_spans = recipe.data.supervision != "timestamps"
    usable = [replace(q, spans=tuple(span for span in q.spans if keep_spans and span.length > 0)) for q in queries]
    usable = [query for query in usable if query.spans or query.timestamp is not None]
    wanted = "a span or a timestamp" if keep_spans else "a timestamp, which this recipe trains from"
    if not usable:
        raise TimespotError(f"No training query has {wanted}.")
    if len(usable) < len(queries):
        log.warning(
            "%d of %d training queries dropped: they lack %s.", len(queries) - len(usable), len(queries), wanted
        )
    return usable
