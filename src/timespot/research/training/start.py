"""What a training run starts with: its job, and a model that is new or goes on from another."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from timespot.core.errors import TimespotError, UsageError
from timespot.models.encoder.registry import identity_of
from timespot.research.datasets import FeatureStore, Query, QueryTexts, TrainingSet
from timespot.research.datasets.text import TextFeatures, text_model_name
from timespot.research.methods.trainable import Settings, Shape, Trainable, method_class
from timespot.research.training.recipe import Inputs, Recipe

log = logging.getLogger(__name__)


class Job(NamedTuple):
    """What `train` was asked for. Queries of any split but val are trained on."""

    recipe: Recipe
    queries: Sequence[Query]
    store: FeatureStore
    out: Path
    seed: int
    init: Trainable | None
    force: bool


def build(
    recipe: Recipe, queries: Sequence[Query], store: FeatureStore, folder: Path, seed: int, earlier: Trainable | None
) -> tuple[Trainable, TrainingSet]:
    """A model, new or from an `earlier` one of its method, and what it will train on. Working copies go in `folder`."""
    method, queries = method_class(recipe.method), _labelled(queries, recipe)
    source = _text_source(recipe.data, store.encoder, method.reads_tokens, earlier)
    data = TrainingSet(queries, QueryTexts(source, queries, folder), store, folder)
    torch.manual_seed(seed)
    if earlier is None:
        return method.create(recipe.settings, _shape(recipe.data, store, source, data), data), data
    if (width := earlier.shape.video_width) != data.width:
        raise UsageError(f"The earlier model needs video rows of {width} numbers, but these have {data.width}.")
    renewed = {"stride": data.stride, "sentences": source.sentences, "tokens": source.tokens}
    shape = earlier.shape.model_copy(update=renewed | {"has_one_stride": store.stride is not None})
    return method.continuing(earlier, _inherited(recipe.settings, earlier), shape, data), data


def _text_source(inputs: Inputs, encoder: str | None, reads_tokens: bool, earlier: Trainable | None) -> TextFeatures:
    sentences = text_model_name(inputs.sentences, encoder)
    tokens = None if inputs.tokens == "same" or not reads_tokens else text_model_name(inputs.tokens, encoder)
    if earlier is None:
        return TextFeatures(sentences, (tokens or sentences) if reads_tokens else None)
    asked = None if inputs.sentences == "auto" else sentences, tokens
    source = earlier.text.swapped(*asked)
    for kept, name in zip((source.sentences, source.tokens), asked, strict=True):
        if name not in (None, kept):
            log.warning("Sentences are read with %s, as in the earlier model, and not with %s.", kept, name)
    return source


def _shape(inputs: Inputs, store: FeatureStore, source: TextFeatures, data: TrainingSet) -> Shape:
    sample = data.examples[0].text
    aligned, fits = inputs.aligned, len(sample.vector) == data.width
    widths = f"The sentence vectors have {len(sample.vector)} numbers and the video's {data.width}"
    if aligned is None:
        aligned = source.sentences == store.encoder
    elif aligned == "if-same-width":
        aligned = fits
        if not fits:
            log.warning("%s, so a projection is learned. The authors' features share a space.", widths)
    if aligned and not fits:
        raise TimespotError(f"{widths}, so they share no space. Set data.aligned=false.")
    return Shape(
        encoder=store.encoder,
        encoder_identity=identity_of(store.encoder),
        stride=data.stride,
        has_one_stride=store.stride is not None,
        video_width=data.width,
        sentences=source.sentences,
        sentence_width=len(sample.vector),
        tokens=source.tokens,
        token_width=sample.tokens.shape[1],
        aligned=aligned,
    )


def _inherited(settings: Settings, earlier: Trainable) -> Settings:
    kept = {key: getattr(earlier.settings, key) for key in settings.kept_keys()}
    if changed := [f"{key}={value}" for key, value in kept.items() if getattr(settings, key) not in (None, value)]:
        log.warning("The earlier model's weights need its own settings, not the recipe's: %s.", ", ".join(changed))
    return settings.model_copy(update=kept)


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
