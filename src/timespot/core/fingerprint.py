"""A file's identity by its content. Libraries and notes store it, so the digest must never change."""

import hashlib
from pathlib import Path


def fingerprint(path: Path, size: int | None = None, pieces: int = 64, piece: int = 1 << 16) -> str:
    """A digest of the size and of 4 MiB spread over the file, so that it is quick for any size.

    With a `size`, it is the digest that the file had at that size, if it has only been added to since.
    """
    size = path.stat().st_size if size is None else size
    digest = hashlib.blake2b(str(size).encode(), digest_size=12)
    with path.open("rb") as file:
        for index in range(pieces):
            file.seek(max(0, size - piece) * index // (pieces - 1))
            digest.update(file.read(min(piece, size)))
    return digest.hexdigest()
