"""What a library remembers of how its background indexing was last steered."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from timespot.core.errors import TimespotError
from timespot.core.files import read_versioned, write_json
from timespot.media.discovery.identity import Stamp
from timespot.store.folder import LibraryFolder

FORMAT_VERSION = 1
_FILE = "indexing.json"
_REMEDY = "Delete it; it holds only whether indexing was paused or cancelled."


@dataclass(frozen=True)
class Orders:
    """What the user last asked of the job. A library without them is not indexed in the background."""

    paused: bool = False
    cancelled: dict[str, Stamp] = field(default_factory=dict)
    """The files that were there at a cancel. Each is passed over until it changes."""

    @classmethod
    def read(cls, folder: LibraryFolder) -> "Orders | None":
        if not (path := folder.path / _FILE).exists():
            return None
        stored = read_versioned(path, FORMAT_VERSION, _REMEDY)
        try:
            return cls(stored["paused"], {file: Stamp(*stamp) for file, stamp in stored["cancelled"].items()})
        except (KeyError, TypeError, AttributeError) as error:
            raise TimespotError(f"{path} is damaged. {_REMEDY}") from error

    def write(self, folder: LibraryFolder) -> None:
        with folder.locked():
            write_json(folder.path / _FILE, {"format_version": FORMAT_VERSION} | asdict(self))

    def passes_over(self, file: Path) -> bool:
        return str(file) in self.cancelled and file.exists() and Stamp.of(file) == self.cancelled[str(file)]
