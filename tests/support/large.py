"""Searching a small library as a large one is searched."""

from contextlib import contextmanager
from unittest import mock

from timespot.search.picture import retriever
from timespot.store.derived.vectors import VectorIndex


@contextmanager
def through_the_index():
    """Every library counts as large, and as little of it as can be is looked at."""
    limits = retriever.Limits(exact_seconds=0, spare_stretches=0, keys_per_stretch=1)
    with (
        mock.patch.object(retriever, "LIMITS", limits),
        mock.patch.object(VectorIndex, "nearest", autospec=True, side_effect=VectorIndex.nearest) as nearest,
    ):
        yield
    assert nearest.called
