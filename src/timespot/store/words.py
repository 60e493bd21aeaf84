"""To be deleted."""

from timespot.store.derived.words import WordIndex  # noqa: F401
