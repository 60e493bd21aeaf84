"""What FFmpeg does not tell about the bytes of a file: where another begins in it, and whether it is whole."""

import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

HEADERS = {
    "matroska,webm": (b"\x1a\x45\xdf\xa3", rb".{1,8}\x42\x86"),
    "avi": (b"RIFF", rb".{4}AVI LIST"),
    "flv": (b"FLV\x01", rb".\x00\x00\x00\x09"),
    "ogg": (b"OggS\x00\x02", rb"\x00{8}"),
}
"""By FFmpeg's name for the format: the bytes that a file begins with, and a pattern for those that follow."""

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")  # then its own size, an id, and the file's size
_CLUSTER = b"\x1f\x43\xb6\x75"
_CLUSTER_OPENINGS = 0xE7, 0xBF  # its timestamp, or a checksum
_BLOCKS = 0xA3, 0xA0
_TAIL = 16 << 20  # bytes in which to look for the last cluster; muxers close one after about 5 MB


class _Box(NamedTuple):
    kind: bytes
    start: int
    body: int
    end: int


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[_Box]:
    while start + 8 <= end:
        file.seek(start)
        header = file.read(16)
        size, body = int.from_bytes(header[:4]) or end - start, start + 8
        if size == 1:
            size, body = int.from_bytes(header[8:]), start + 16
        if size < 8 or not header[4:8].isalnum():  # a maker's own trailer, or padding
            return
        yield _Box(header[4:8], start, body, start + size)
        start += size


def _nested(file: BinaryIO, start: int, end: int, kinds: list[bytes]) -> Iterator[_Box]:
    for box in _boxes(file, start, end):
        if box.kind == kinds[0]:
            yield from _nested(file, box.body, box.end, kinds[1:]) if kinds[1:] else [box]


def mp4_end(path: Path, offset: int) -> int:
    """Where the MP4 that starts at `offset` ends: at the next one, at the file's end, or beyond it if cut off."""
    size, has_index = path.stat().st_size, False
    with path.open("rb") as file:
        for box in _boxes(file, offset, size):
            if box.kind == b"ftyp" and has_index:
                return box.start
            if box.kind in (b"mdat", b"moof") and box.end > size:
                return box.end
            has_index = has_index or box.kind == b"moov"
    return size


def torn_fragment(path: Path) -> int:
    """Where the MP4 fragment starts in whose header the file ends, or else 0. FFmpeg refuses such a file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        return next((box.start for box in _boxes(file, 0, size) if box.kind == b"moof" and box.end > size), 0)


def find_bytes(path: Path, wanted: bytes, then: bytes, start: int, stop: int) -> int:
    """The first place of some bytes that the pattern `then` follows, or 0 if there is none."""
    pattern = re.compile(then, re.DOTALL)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        place = content.find(wanted, start, stop)
        while place >= 0 and not pattern.match(content, place + len(wanted)):
            place = content.find(wanted, place + 1, stop)
    return max(0, place)


def mp4_codec_tag(path: Path, stream: int) -> str | None:
    """Such as "apac". PyAV gives no name for a stream that it has no decoder for."""
    with path.open("rb") as file, suppress(IndexError):
        track = list(_nested(file, 0, path.stat().st_size, [b"moov", b"trak"]))[stream]
        for descriptions in _nested(file, track.body, track.end, [b"mdia", b"minf", b"stbl", b"stsd"]):
            file.seek(descriptions.body + 12)  # past the version, the count, and the first one's size
            tag = file.read(4).decode("latin-1").strip()
            return tag if tag.isascii() and tag.isprintable() else None
    return None


def is_whole_avi(path: Path) -> bool:
    """Whether its chunks add up to its size, so that its index lists every frame."""
    place, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while (header := file.read(8)).startswith(b"RIFF"):
            place = file.seek(place + 8 + int.from_bytes(header[4:], "little"))
    return place == size


def declared_size(path: Path, format_name: str) -> int:
    """The bytes that a WAV, AIFF or ASF file's header says it has; 0 for another, or one that was streamed."""
    with path.open("rb") as file:
        head = file.read(4096)
    if format_name == "asf" and (place := head.find(_ASF_PROPERTIES)) >= 0:
        return int.from_bytes(head[place + 40 : place + 48], "little")
    if format_name not in ("wav", "aiff"):
        return 0
    size = int.from_bytes(head[4:8], "little" if head.startswith(b"RIFF") else "big")
    return size if size < 0x7FFF0000 else 0  # a writer that cannot seek back leaves a huge number


def ends_inside_cluster(path: Path) -> bool:
    """Whether a Matroska file stops short of the end of its last cluster or block. Its header need give no length."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL))
        tail = file.read()
    place = tail.rfind(_CLUSTER)
    if place < 0:
        return False
    size, place = _ebml_size(tail, place + len(_CLUSTER))
    if place < len(tail) and tail[place] not in _CLUSTER_OPENINGS:  # the four bytes were chance
        return False
    if size is not None:
        return place + size > len(tail)
    while place < len(tail) and tail[place] in (*_CLUSTER_OPENINGS, *_BLOCKS):  # as a browser records
        size, place = _ebml_size(tail, place + 1)
        place += size or 0
    return place > len(tail)


def _ebml_size(data: bytes, place: int) -> tuple[int | None, int]:
    """An element's length, or None if it is left open; and where its body starts."""
    width = 9 - data[place].bit_length() if place < len(data) else 1
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(data[place : place + width]) & unknown
    return None if size == unknown else size, place + width
