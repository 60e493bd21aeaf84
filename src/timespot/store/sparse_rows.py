"""To be deleted."""

from timespot.store.pictures import sparse_rows  # noqa: F401
