"""Changing a trained model in the ways that need no new training."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from timespot.core.errors import UsageError
from timespot.research.methods.trainable import Shape, Trainable
from timespot.research.text_features import STORED
from timespot.research.training.recipe import validated
from timespot.research.training.starting import text_model_name
from timespot.search.models import LoadedModel, Model


def adjusted(model: Model, changes: Mapping[str, Any]) -> Model:
    """A copy with these keys of its recipe changed. The table's name may be left out of a key."""
    if not isinstance(model, LoadedModel) or not isinstance(trained := model.grounder, Trainable):
        raise UsageError(f"Only a model that train wrote has settings, and {model.name} is none.")
    allowed = [*(f"model.{key}" for key in trained.settings.for_inference), "data.sentences", "data.tokens"]
    names = {spelling: key.partition(".")[2] for key in allowed for spelling in (key, key.partition(".")[2])}
    if unknown := changes.keys() - names.keys():
        raise UsageError(f"{min(unknown)} cannot be changed after training. These can: {', '.join(allowed)}.")
    changed = {names[key]: value for key, value in changes.items()}
    shape = _with_stores(trained.shape, {key: changed.pop(key) for key in ("sentences", "tokens") if key in changed})
    copy = deepcopy(trained)
    copy.settings = validated(type(trained.settings), trained.settings.model_dump() | changed, "model.")
    copy.shape, copy.text = shape, replace(trained.text, sentences=shape.sentences, tokens=shape.tokens)
    copy.identity = f"{trained.identity} {sorted(changes.items())}"
    return replace(model, grounder=copy)


def _with_stores(shape: Shape, names: dict[str, Any]) -> Shape:
    """Stored text features may move, or give way to the model that made them. Tokens from the same place follow."""
    names = {key: text_model_name(str(name), shape.encoder) for key, name in names.items()}
    for key, name in names.items():
        before = getattr(shape, key)
        if before is None:
            raise UsageError("This model reads no tokens.")
        if name != before and not name.startswith(STORED) and not before.startswith(STORED):
            raise UsageError(f"The model was trained with {before}, so data.{key} cannot be {name}.")
    if "sentences" in names and shape.tokens == shape.sentences:
        names.setdefault("tokens", names["sentences"])
    return shape.model_copy(update=names)
