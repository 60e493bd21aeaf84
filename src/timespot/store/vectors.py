"""To be deleted."""

from timespot.store.derived import vectors
from timespot.store.derived.vectors import Place  # noqa: F401
from timespot.store.folder import LibraryFolder


class VectorIndex(vectors.VectorIndex):
    def __init__(self, folder, keys_of):
        super().__init__(folder, keys_of, LibraryFolder(folder.parents[1]).contents)
