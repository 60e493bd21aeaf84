"""The videos' tags in a folder that `extract` wrote: tags/FINGERPRINT.json."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from timespot.core.errors import TimespotError, check_version
from timespot.core.files import read_json, write_json
from timespot.media.discovery.identity import VideoFile
from timespot.media.metadata.tags import Tags, are_tags

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


def write_extracted_tags(folder: Path, file: VideoFile) -> None:
    path, record = _path(folder, file.fingerprint), {"format_version": FORMAT_VERSION, "tags": file.video.tags}
    with suppress(TimespotError):
        if read_json(path) == record:
            return
    write_json(path, record)


def read_extracted_tags(folder: Path, contents: Iterable[str]) -> dict[str, Tags]:
    """By content. A folder from an earlier release has none."""
    found = {}
    for content in contents:
        try:
            if (path := _path(folder, content)).exists():
                found[content] = _read(path)
        except TimespotError as error:
            log.warning("%s Its recording time is left out.", error)
    return found


def _read(path: Path) -> Tags:
    record = read_json(path)
    check_version(record.get("format_version"), FORMAT_VERSION, path)
    if not are_tags(record.get("tags")):
        raise TimespotError(f"{path} is damaged: it should hold tags.")
    return record["tags"]


def _path(folder: Path, content: str) -> Path:
    return folder / "tags" / f"{content}.json"
