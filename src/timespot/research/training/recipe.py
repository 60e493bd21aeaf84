"""Recipes: which method to train, with which settings and on which schedule."""

import math
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, read_text
from timespot.core.plugins import installed
from timespot.core.spans import Span
from timespot.research.datasets import Query
from timespot.research.evaluation.metrics import PROTOCOLS, ProtocolName, score
from timespot.research.methods.trainable import Settings, Strict, method_class, unknown_key

BUILT_IN = Path(__file__).parent / "recipes"
MAX_BYTES = 1 << 20
"""Of a recipe's file. The built-in ones take under a thousandth of this."""


class Schedule(Strict):
    """Its repr is part of what a checkpoint knows its run by, so a key with `repr=False` is not."""

    epochs: PositiveInt = 30
    """Passes over the training set."""
    steps: PositiveInt | None = Field(default=None, repr=False)
    """Stop after this many steps, if the epochs have more. The learning rate's whole schedule is shrunk to fit."""
    batch: PositiveInt = 32
    """Examples in a step, for each process."""
    rate: PositiveFloat = 1e-4
    """AdamW's learning rate."""
    weight_decay: NonNegativeFloat = 0.0
    """Not applied to biases and norms."""
    clip: NonNegativeFloat = 0.0
    """The largest gradient norm; 0 for no limit."""
    decay: Literal["none", "linear", "cosine", "step"] = "none"
    """How the learning rate falls over the run."""
    step_epoch: NonNegativeInt = 0
    """The epoch at which "step" divides the rate by ten."""
    warmup: NonNegativeFloat = 0.0
    """Epochs over which the learning rate first rises."""
    mixed_precision: bool = False
    """Compute in bf16, where the hardware has it."""
    validate_every: PositiveInt = 1
    """Epochs between validations."""
    patience: NonNegativeInt = 0
    """Stop after this many validations without a gain; 0 never stops early."""
    protocol: ProtocolName = "ego4d"
    """Whose metrics validation computes."""
    select: tuple[str, ...] = ("mIoU",)
    """The best checkpoint has the highest mean of these metrics."""
    workers: int = Field(default=2, ge=1, le=64, repr=False)
    """Threads that load batches, in each process. The model does not depend on it, and a resumed run may change it."""

    def length(self, steps_per_epoch: int) -> float:
        """The epochs that the run lasts, of which the last may be a part."""
        return min(self.epochs, (self.steps or math.inf) / steps_per_epoch)

    def rate_at(self, epoch: float) -> float:
        done = epoch / self.epochs
        decay = {
            "none": 1.0,
            "linear": 1 - done,
            "cosine": (1 + math.cos(math.pi * done)) / 2,
            "step": 0.1 if epoch >= self.step_epoch else 1.0,
        }[self.decay]
        return self.rate * decay * (min(1.0, (epoch + 0.1) / self.warmup) if self.warmup else 1.0)

    def merit(self, metrics: Mapping[str, float]) -> float:
        return sum(metrics[name] for name in self.select) / len(self.select)


class Inputs(Strict):
    supervision: Literal["any", "timestamps"] = "any"
    """Learn from spans where rows have them, or from "timestamps" alone even then."""
    sentences: str = "auto"
    """The text model for sentence vectors: an id or folder; "encoder" for the video encoder's own; or "stored:PATH".

    "auto" is "encoder" if the features record one, and otherwise all-MiniLM-L6-v2.
    """
    tokens: str = "same"
    """The text model for token vectors, named in the same way; or the "same" as for sentences."""
    aligned: bool | Literal["if-same-width"] | None = None
    """Whether sentence vectors share the video's space: true, false or "if-same-width".

    Left out, only those of the encoder's own text tower do.
    """


class Recipe(Strict):
    method: str
    data: Inputs = Inputs()
    train: Schedule = Schedule()
    model: dict[str, Any] = Field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return method_class(self.method).settings_type.checked(self.model, "model.")


def load_recipe(recipe: PathLike, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe or a TOML file, with dotted keys such as "train.epochs" overridden."""
    tables = _read(recipe, ())
    if "method" not in tables:
        raise UsageError(f"{recipe} names no method.", 'Begin it with extends = "RECIPE" or method = "NAME".')
    model = method_class(str(tables["method"])).settings_type
    owners: dict[str, type[Strict]] = {"train": Schedule, "data": Inputs, "model": model}
    dotted = {name: f"{table}.{name}" for table, owner in owners.items() for name in owner.model_fields}
    for key, value in (overrides or {}).items():
        table, _, name = dotted.get(key, key).rpartition(".")
        if table not in owners:
            raise unknown_key(key, list(dotted.values()))
        tables = _merged(tables, {table: {name: value}})
    tables |= {name: owner.checked(tables.get(name, {}), f"{name}.").model_dump() for name, owner in owners.items()}
    loaded = Recipe.checked(tables, "")
    metrics = score([Query("", "", "", (Span(0, 1),))], {}, PROTOCOLS[loaded.train.protocol])
    if unknown := set(loaded.train.select) - metrics.keys():
        raise UsageError(f"train.select names {min(unknown)}, which the {loaded.train.protocol} protocol lacks.")
    return loaded


def _read(recipe: PathLike, children: tuple[Path, ...]) -> dict[str, Any]:
    names = sorted(path.stem for path in BUILT_IN.glob("*.toml"))
    path = BUILT_IN / f"{recipe}.toml" if recipe in names else Path(recipe)
    if not os.path.isfile(path):
        if recipe in installed("method").names:  # another package's, with every key's default
            return {"method": recipe}
        raise UsageError(f"{recipe} is neither a TOML file nor a built-in recipe ({', '.join(names)}).")
    if path.resolve() in children:
        raise TimespotError(f"{path} extends itself.")
    try:
        tables = tomllib.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise TimespotError(f"{path} is not valid TOML: {error}.") from error
    if "extends" not in tables:
        return tables
    parent = str(tables.pop("extends"))
    return _merged(_read(parent if parent in names else path.parent / parent, (*children, path.resolve())), tables)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = [key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)]
    return base | changes | {key: base[key] | changes[key] for key in both}
