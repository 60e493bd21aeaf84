"""Pictures that were dropped on the page to search by. The latest few are cached, so that a reload finds them."""

import hashlib
import io
import tempfile
from pathlib import Path

import platformdirs

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import write_bytes
from timespot.media.decode.photo import read_photo
from timespot.web.wording import for_page

_KEPT = 64


class Pictures:
    def __init__(self) -> None:
        self.folder = platformdirs.user_cache_path("timespot") / "pictures"

    def add(self, content: bytes) -> str:
        """Its id. What is kept is upright, of modest size, and without the original's tags."""
        with tempfile.TemporaryDirectory() as scratch:
            (upload := Path(scratch, "picture")).write_bytes(content)
            try:
                photo = read_photo(upload)
            except TimespotError as error:
                raise UsageError(for_page(error).replace(str(upload), "That file")) from error
        photo.save(plain := io.BytesIO(), "JPEG", quality=95, subsampling=0)
        key = hashlib.sha256(content).hexdigest()[:16]
        self.folder.mkdir(parents=True, exist_ok=True)
        write_bytes(self.folder / f"{key}.jpg", plain.getvalue())
        for old in sorted(self.folder.glob("*.jpg"), key=lambda path: path.stat().st_mtime)[:-_KEPT]:
            old.unlink(missing_ok=True)
        return key

    def file(self, key: str) -> Path:
        if not (path := self.folder / f"{key}.jpg").is_file():
            raise TimespotError("That picture is no longer kept. Remove it from the search, and add it again.")
        return path
