"""The model with which a training run starts: a new one, or one that goes on from another."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from timespot.core.errors import TimespotError, UsageError
from timespot.models.hub import canonical
from timespot.research.datasets.features import FeatureStore
from timespot.research.datasets.query import Query
from timespot.research.datasets.spool import QueryTexts
from timespot.research.datasets.training_set import TrainingSet
from timespot.research.methods.trainable import Settings, Shape, Trainable, method_class
from timespot.research.text_features import STORED, TextFeatures
from timespot.research.training.recipe import Inputs, Recipe
from timespot.search.models import LoadedModel, Model, grounder_for

log = logging.getLogger(__name__)

DEFAULT_TEXT = "sentence-transformers/all-MiniLM-L6-v2"


def build(
    recipe: Recipe,
    queries: Sequence[Query],
    store: FeatureStore,
    folder: Path,
    seed: int,
    earlier: Trainable | None = None,
) -> tuple[Trainable, TrainingSet]:
    """A model, new or from an `earlier` one of its method, and what it will train on. Working copies go in `folder`."""
    method, queries = method_class(recipe.method), _labelled(queries, recipe)
    source = _text_source(recipe.data, store.encoder, method.reads_tokens, earlier)
    data = TrainingSet(queries, QueryTexts(source, queries, folder), store, folder)
    shape = _shape(recipe.data, store.encoder, source, data)
    torch.manual_seed(seed)
    if earlier is None:
        return method.create(recipe.settings, shape, data), data
    return method.continuing(earlier, _inherited(recipe.settings, earlier), _matched(shape, earlier.shape), data), data


def starting_point(model: Model, method: str, store: FeatureStore, out: Path) -> Trainable:
    """The network of the model that a run is to start from, if it suits."""
    if not isinstance(model, LoadedModel) or not isinstance(model.grounder, method_class(method)):
        raise UsageError(f"The recipe can only start from a {method} model that train wrote, and {model.name} is none.")
    if Path(model.name).resolve() == out.resolve():
        raise UsageError(f"{out} is the model to start from. Give another --out, so that a stopped run can resume.")
    grounder_for(model, store.encoder, store.stride, store.path)
    return model.grounder


def text_model_name(name: str, encoder: str | None) -> str:
    """A recipe's word for a text model, as a model records it."""
    if name == "encoder" and encoder is None:
        raise TimespotError('These features record no encoder, so name a text model or "stored:PATH" in [data].')
    if name in ("auto", "encoder"):
        return encoder or DEFAULT_TEXT
    return STORED + str(Path(name.removeprefix(STORED)).resolve()) if name.startswith(STORED) else canonical(name)


def _text_source(inputs: Inputs, encoder: str | None, reads_tokens: bool, earlier: Trainable | None) -> TextFeatures:
    """An earlier model goes on with its own text models. Only stored features may be swapped, for other queries'."""
    sentences = text_model_name(inputs.sentences, encoder)
    tokens = sentences if inputs.tokens == "same" else text_model_name(inputs.tokens, encoder)
    if earlier is None:
        return TextFeatures(sentences, tokens if reads_tokens else None)
    before = earlier.shape
    sentences = _kept_text_model(before.sentences, None if inputs.sentences == "auto" else sentences)
    if before.tokens is None:
        return TextFeatures(sentences)
    if inputs.tokens == "same":
        return TextFeatures(sentences, sentences if before.tokens == before.sentences else before.tokens)
    return TextFeatures(sentences, _kept_text_model(before.tokens, tokens))


def _kept_text_model(before: str, asked: str | None) -> str:
    if asked is not None and (asked.startswith(STORED) or before.startswith(STORED)):
        return asked
    if asked not in (None, before):
        log.warning("Sentences are read with %s, as in the earlier model, and not with %s.", before, asked)
    return before


def _shape(inputs: Inputs, encoder: str | None, source: TextFeatures, data: TrainingSet) -> Shape:
    sample = data.examples[0].text
    aligned, fits = inputs.aligned, len(sample.vector) == data.width
    widths = f"The sentence vectors have {len(sample.vector)} numbers and the video's {data.width}"
    if aligned is None:
        aligned = source.sentences == encoder
    elif aligned == "if-same-width":
        aligned = fits
        if not fits:
            log.warning("%s, so a projection is learned. The authors' features share a space.", widths)
    if aligned and not fits:
        raise TimespotError(f"{widths}, so they share no space. Set data.aligned=false.")
    return Shape(
        encoder=encoder,
        stride=data.stride,
        video_width=data.width,
        sentences=source.sentences,
        sentence_width=len(sample.vector),
        tokens=source.tokens,
        token_width=sample.tokens.shape[1],
        aligned=aligned,
    )


def _matched(shape: Shape, before: Shape) -> Shape:
    for what, key in (("video rows", "video_width"), ("sentence vectors", "sentence_width"), ("tokens", "token_width")):
        if (now := getattr(shape, key)) != (then := getattr(before, key)):
            raise UsageError(f"The earlier model was trained on {what} of {then} numbers, but these have {now}.")
    return shape.model_copy(update={"aligned": before.aligned})


def _inherited(settings: Settings, earlier: Trainable) -> Settings:
    kept = {key: getattr(earlier.settings, key) for key in settings.bound_to_weights}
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
