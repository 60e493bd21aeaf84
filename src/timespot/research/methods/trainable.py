"""What a method supplies so that the shared trainer can train it."""

import difflib
import math
import weakref
from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError
from safetensors.torch import load, save
from torch import Tensor, nn

from timespot.core import model_folder
from timespot.core.encoder import Text
from timespot.core.errors import TimespotError, UsageError
from timespot.core.grounder import Grounder
from timespot.core.plugins import installed, plugin
from timespot.core.rows import Features, unit
from timespot.models.devices import search_device
from timespot.models.encoder.registry import identity_of
from timespot.research.datasets import TrainingSet
from timespot.research.datasets.text import ENCODERS_OWN, TextFeatures, text_model_name

Batch = dict[str, Any]
_LARGE = 1 << 20  # numbers in a padded tensor, from which its memory is used again
_spare: deque[np.ndarray] = deque(maxlen=2)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, table: object, prefix: str) -> Self:
        """From a table of a recipe, whose keys are named with `prefix` in errors."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            problem = error.errors()[0]
            key = prefix + ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise unknown_key(key, [prefix + name for name in cls.model_fields]) from error
            raise UsageError(f"The recipe's {key.rstrip('.')} is wrong: {problem['msg'].lower()}.") from error


def unknown_key(key: str, known: list[str]) -> UsageError:
    by_name = {each.rpartition(".")[2]: each for each in known}
    close = difflib.get_close_matches(key.rpartition(".")[2], by_name, 1, 0.75)
    hint = f"Did you mean {by_name[close[0]]}?" if close else f"Known: {', '.join(known)}."
    return UsageError(f"Unknown recipe key {key}.", hint)


class Shape(Strict):
    """The inputs that a model was trained on."""

    encoder: str | None
    """None for features that do not record one."""
    encoder_identity: str | None = Field(default=None, repr=False)
    """Only an encoder with this `identity`, or with this before its colon, will do; and it may lie anywhere."""
    stride: float
    has_one_stride: bool = Field(default=False, repr=False)
    """Otherwise each video's rows may have been spread evenly over it, and `stride` is their median."""
    video_width: int
    sentences: str
    sentence_width: int
    tokens: str | None
    token_width: int
    aligned: bool
    """Whether the sentence vectors share a space with the video's."""
    is_converted: bool = Field(default=False, repr=False)
    """Its authors' code trained it, so it must read its inputs, and answer, exactly as that does."""


class Settings(Strict):
    """The [model] table of a recipe. Each method adds its own keys."""

    bound_to_weights: ClassVar[tuple[str, ...]] = ()
    """The method's own keys that a model keeps when it is trained further."""
    for_inference: ClassVar[tuple[str, ...]] = ()
    """The keys that may be changed after training."""

    pool: PositiveInt | None = None
    """Feature rows averaged into one. Left out, it follows from `rows_per_moment`."""
    rows_per_moment: PositiveFloat | None = None
    """Pool until the median training moment has about this many rows. Left out, nothing is pooled."""
    centre: float = Field(0.0, ge=0, le=1)
    """The share of each video's mean row that is subtracted, to take away the room and leave the action."""
    normalise: bool = True
    """Scale each row to length 1."""
    shift: NonNegativeFloat = 0.0
    """In training, add one random vector this long to all the rows of an example, as another room would."""
    gaps: float = Field(default=0.0, ge=0, lt=1)
    """In training, blank this share of the rows."""

    @classmethod
    def kept_keys(cls) -> tuple[str, ...]:
        return "pool", "centre", "normalise", *cls.bound_to_weights

    def standardised(self, features: Features) -> Features:
        """With `pool`, `centre` and `normalise` applied."""
        scaled: Any = unit if self.normalise else partial(np.require, dtype=np.float32, requirements="EW")
        features = replace(features, rows=scaled(features.rows))
        if not self.centre and (self.pool or 1) == 1:
            return features
        pooled = features.pooled(self.pool or 1)
        return replace(pooled, rows=scaled(pooled.rows - self.centre * pooled.rows.mean(0)))

    def disturbed(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Training rows with `shift` and `gaps` applied. Small data sets are learned by heart without."""
        if self.shift:
            offset = rng.standard_normal(rows.shape[1], np.float32) * np.sqrt(np.square(rows).mean(0))
            rows = (rows + self.shift * offset) / (1 + self.shift**2) ** 0.5
        if self.gaps:
            rows = rows * np.repeat(rng.random(len(rows) // 2 + 1) >= self.gaps, 2)[: len(rows), None]
        return rows


class Trainable(nn.Module, Grounder):
    """A grounder that also supplies its batches and its losses."""

    settings_type: ClassVar[type[Settings]]
    reads_tokens: ClassVar[bool] = True
    reads_whole_videos = True
    text: TextFeatures
    bins: int | None = None
    """The rows into which a longer video is averaged, by a method that sees all of it at once."""

    def __init__(self, settings: Settings, shape: Shape) -> None:
        super().__init__()
        self.settings, self.shape = settings, shape
        self.text = TextFeatures(shape.sentences, shape.tokens, (shape.sentence_width, shape.token_width))
        self.identity = ""
        self.alternatives = [settings]
        """Settings that differ only in inference, the safest first. Validation picks one."""

    @classmethod
    def from_folder(cls, folder: Path) -> Self:
        """The model that `save` wrote, ready to answer."""
        config = model_folder.read_config(folder)
        with model_folder.damage_explained(folder):
            weights = load(model_folder.read_weights(folder, config))
            model = cls.from_stored(config["settings"], Shape.model_validate(config["shape"]), weights)
            model.threshold, model.identity = float(config["threshold"]), config["weights"]
        return model.to(search_device()).eval()

    @classmethod
    def from_stored(cls, settings: dict[str, Any], shape: Shape, weights: dict[str, Tensor]) -> Self:
        model = cls(cls.settings_type.model_validate(settings), shape)
        model.load_state_dict(weights)
        return model

    def save(self, folder: Path, method: str, record: dict[str, Any], *, force: bool) -> None:
        """`method` is its entry point's name, and `record` says how it was trained."""
        weights = save({name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()})
        config = {"method": method, "threshold": self.threshold, "shape": self.shape.model_dump()}
        config |= {"settings": self.settings.model_dump(), "training": record}
        model_folder.write_model(folder, weights, config, force=force)

    def adjusted(self, changes: Mapping[str, Any]) -> Self:
        """A copy with keys of its recipe changed that need no new training. A key's table may be left out."""
        allowed = [*(f"model.{key}" for key in self.settings.for_inference), "data.sentences", "data.tokens"]
        names = {spelling: key.partition(".")[2] for key in allowed for spelling in (key, key.partition(".")[2])}
        if unknown := changes.keys() - names.keys():
            raise UsageError(f"{min(unknown)} cannot be changed after training. These can: {', '.join(allowed)}.")
        changed, copy = {names[key]: value for key, value in changes.items()}, deepcopy(self)
        texts = [key for key in ("sentences", "tokens") if key in changed]
        asked = {key: text_model_name(str(changed.pop(key)), self.shape.encoder) for key in texts}
        copy.text = self.text.swapped(asked.get("sentences"), asked.get("tokens"))
        for key, name in asked.items():
            if (kept := getattr(copy.text, key)) != name:
                raise UsageError(f"The model was trained with {kept or 'no tokens'}, so data.{key} cannot be {name}.")
        copy.settings = self.settings.checked(self.settings.model_dump() | changed, "model.")
        return copy

    def for_encoder(self, encoder: str | None) -> Self | None:
        """For a copy of its own encoder it shares the weights, and reads sentences with that copy's text tower."""
        shape, wanted = self.shape, self.shape.encoder_identity
        found = identity_of(encoder) if wanted else None
        if found and wanted not in (found, found.partition(":")[0]):
            return None
        if not (found and encoder) or encoder == shape.encoder:
            return self if encoder == shape.encoder else None
        own, twin = shape.encoder or ENCODERS_OWN, copy(self)
        texts: dict[str, Any] = {key: encoder for key in ("sentences", "tokens") if getattr(shape, key) == own}
        twin.shape, twin.text = shape.model_copy(update=texts | {"encoder": encoder}), replace(self.text, **texts)
        return twin

    @classmethod
    def create(cls, settings: Any, shape: Shape, data: TrainingSet) -> Self:
        """A new model. Settings that were left out are chosen from `data`, which then gives the model's `inputs`."""
        pool = settings.pool
        if pool is None and settings.rows_per_moment:
            pool = round(float(np.median(data.lengths())) / shape.stride / settings.rows_per_moment)
        model = cls(cls.complete(settings.model_copy(update={"pool": pool or 1}), shape, data), shape)
        data.use(model.inputs, rowwise=not (settings.centre or model.bins or (pool or 1) > 1))
        return model

    @classmethod
    def continuing(cls, earlier: Self, settings: Any, shape: Shape, data: TrainingSet) -> Self:
        """A model that starts with `earlier`'s weights. The settings' `kept_keys` must be those of `earlier`."""
        model = cls.create(settings, shape, data)
        model.load_state_dict(earlier.state_dict())
        return model

    @classmethod
    def complete(cls, settings: Any, shape: Shape, data: TrainingSet) -> Settings:
        return settings

    def inputs(self, features: Features) -> Features:
        """A video as the network reads it. Without `centre`, `pool` or `bins`, training may pass any part of one."""
        if (width := features.rows.shape[1]) != self.shape.video_width:
            raise TimespotError(f"The model needs rows of {self.shape.video_width} numbers, but these have {width}.")
        features = self.settings.standardised(features)
        features = features.excerpt(features.wanted) if features.wanted else features
        return features.binned(self.bins) if self.bins else features

    def units(self, data: TrainingSet) -> Sequence[Any]:
        """What one epoch visits once each."""
        return data.examples

    @abstractmethod
    def batch(self, data: TrainingSet, units: Sequence[Any], rng: np.random.Generator, epoch: int) -> Batch:
        """Draw the tensors for one step.

        Several threads call this at once, for batches to come, while the model trains. `data` may be read from all of
        them, and `rng` is this batch's own. So that a seed gives one model, take every random number from `rng`, change
        neither the model nor `data`, and do not read the weights.
        """

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The weighted losses by name. The trainer minimises their sum."""

    def rate_factor(self, parameter: str) -> float:
        """What the learning rate is multiplied by for the named parameter."""
        return 1.0

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, array: np.ndarray) -> Tensor:
        """On the model's device. Floats of any size become float32."""
        return torch.from_numpy(np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else None)).to(
            self.device
        )


def method_class(name: str) -> type[Trainable]:
    """Any installed package may add a method, as an entry point."""
    if name not in (names := installed("method").names):
        raise UsageError(f"There is no method {name!r}. The methods are: {', '.join(sorted(names))}.")
    return plugin("method", name, Trainable)


def padded(arrays: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """Stack (n, width) arrays into (batch, longest, width), with a mask that is true on the real rows."""
    return padded_in_turn(arrays, [len(array) for array in arrays])


def padded_in_turn(arrays: Iterable[np.ndarray], lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
    """`padded` for arrays that are read as they are needed, which is quicker than holding them all."""
    first = next(arrays := iter(arrays))
    stacked = _recycled((len(lengths), max(lengths), *first.shape[1:]))
    for place, array, length in zip(stacked.numpy(), chain([first], arrays), lengths, strict=True):
        place[:length], place[length:] = array, 0
    return stacked, torch.from_numpy(np.arange(stacked.shape[1]) < np.array(lengths)[:, None])


def _recycled(shape: tuple[int, ...]) -> Tensor:
    """Like `torch.empty`. A large one takes the memory of one that is gone, as fresh pages are slow to get."""
    if (size := math.prod(shape)) < _LARGE:
        return torch.empty(shape, dtype=torch.float32)
    memory = np.empty(0, np.float32)
    with suppress(IndexError):
        memory = _spare.pop()
    memory = memory if len(memory) >= size else np.empty(size, np.float32)
    lent = memory[:size].reshape(shape)  # which lives for as long as the tensor or any view of it
    weakref.finalize(lent, _spare.append, memory)
    return torch.from_numpy(lent)


def padded_tokens(texts: Sequence[Text], limit: int, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    tokens, mask = padded([text.tokens[:limit] for text in texts])
    return tokens.to(device), mask.to(device)


def masked_mean(values: Tensor, mask: Tensor, dim: int = -1) -> Tensor:
    return (values * mask).sum(dim) / mask.sum(dim).clamp(min=1)
