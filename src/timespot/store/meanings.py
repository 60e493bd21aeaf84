"""To be deleted."""

from timespot.store.derived.meanings import MeaningCache  # noqa: F401
