"""The text models' answers, kept on disk. They are the same answers, only sooner. Timed commands run without them."""

import atexit
import hashlib

import numpy as np
from filelock import FileLock

from timespot.models.encoder.text import Tower
from timespot.models.sentence.entailment import EntailmentModel


def keep_model_answers(work):
    _keep(Tower, "vectors", work / "sentences.npz", lambda tower, sentence: f"{tower.name}\n{sentence}")
    _keep(EntailmentModel, "log_odds", work / "readings.npz", lambda _, pair: "\n".join(pair))


def _keep(owner, name, file, key_of):
    compute, kept = getattr(owner, name), _read(file)

    def answers(model, items):
        keys = [hashlib.sha256(key_of(model, item).encode()).hexdigest() for item in items]
        new = sorted({key: item for key, item in zip(keys, items, strict=True) if key not in kept}.items())
        for first in range(0, len(new), 16):
            batch = dict(new[first : first + 16])
            kept.update(zip(batch, compute(model, list(batch.values())), strict=True))
        return np.array([kept[key] for key in keys])

    def save(known=len(kept)):  # noqa: B008
        with FileLock(file.with_suffix(".lock")):
            if len(kept) > known:
                np.savez(file, **_read(file) | kept)

    setattr(owner, name, answers)
    atexit.register(save)


def _read(file):
    return dict(np.load(file)) if file.exists() else {}
