"""What a library knows of each video it has met, apart from its tracks. Like notes, this outlives `forget`.

A video's id, its `content`, is the fingerprint of the first file that held it. Other files hold the same video if their
signatures match. All of it is digests and paths, and nothing of what is seen or said.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from timespot.media.discovery.identity import FileMark, VideoFile
from timespot.media.discovery.signature import Reading, Signature, Trace
from timespot.store.database import Database
from timespot.store.settings import is_under

_SCHEMA = "CREATE TABLE identities (content TEXT PRIMARY KEY, digest TEXT NOT NULL, record TEXT NOT NULL)"


@dataclass(frozen=True)
class Identity:
    content: str
    path: str = ""
    """Where it was last met."""
    signature: Signature | None = None
    """None if it came from an earlier release or a folder of features, and its file has not been indexed since."""
    files: list[FileMark] = field(default_factory=list)
    """Those that are known to hold it."""
    heir: tuple[str, float] | None = None
    """The content that took over its notes, and the seconds that were added to their times."""
    erased: bool = False
    """Whether it has been forgotten since it was last indexed, so that nothing of it may be stored."""
    barred: list[str] = field(default_factory=list)
    """The paths at which it was forgotten, and is passed over."""
    banned: bool = False
    """Whether it is passed over at any other path too, since its last copy was forgotten."""
    recalled: bool = False
    """Whether it has been asked for after it was forgotten, so that an older backup does not forget it again."""

    def is_barred_at(self, path: str) -> bool:
        return self.banned or path in self.barred

    def met_in(self, file: VideoFile, media: Reading | None) -> "Identity":
        signature, files = self.signature or (media and media.signature), list(dict.fromkeys([*self.files, file.mark]))
        return replace(self, path=str(file.video.path), signature=signature, files=files)

    def also_barred_as(self, other: "Identity") -> "Identity":
        return replace(self, barred=sorted({*self.barred, *other.barred}), banned=self.banned or other.banned)

    def taken_back(self, places: Collection[str]) -> "Identity":
        """Wanted again in those files and folders; or, if it was forgotten everywhere, everywhere."""
        left = [] if self.banned else [path for path in self.barred if not is_under(path, places)]
        return replace(self, barred=left, banned=False, recalled=True)


class Identities:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "identities.sqlite", _SCHEMA)

    def all(self) -> dict[str, Identity]:
        """By content."""
        return {key: _parsed(record) for key, record in self.database.read("SELECT content, record FROM identities")}

    def of(self, content: str) -> Identity:
        """A blank one if it is not known."""
        rows = self.database.read("SELECT record FROM identities WHERE content = ?", content)
        return _parsed(*rows[0]) if rows else Identity(content)

    def digests(self) -> dict[str, str]:
        """Of the signatures, by content."""
        return dict(self.database.read("SELECT content, digest FROM identities WHERE digest != ''"))

    def save(self, identities: Collection[Identity]) -> None:
        """The caller holds the library's lock for writing, from when it read them."""
        if identities:
            rows = [(i.content, i.signature.digest if i.signature else "", json.dumps(asdict(i))) for i in identities]
            with self.database.transaction() as connection:
                connection.executemany("INSERT OR REPLACE INTO identities VALUES (?, ?, ?)", rows)


def portable(content: str, digests: Mapping[str, str]) -> str:
    """A note's `fingerprint`, by which any library knows its footage: in the same file, or retagged or remuxed."""
    return f"{content}:{digests[content]}" if content in digests else content


def _parsed(record: str) -> Identity:
    fields = json.loads(record)
    if stored := fields["signature"]:
        traces = tuple(Trace(kind, count, tuple(whole), tuple(firm)) for kind, count, whole, firm in stored["traces"])
        fields["signature"] = Signature(**stored | {"traces": traces})
    files, heir = list(map(FileMark._make, fields["files"])), fields["heir"] and tuple(fields["heir"])
    return Identity(**fields | {"files": files, "heir": heir})
