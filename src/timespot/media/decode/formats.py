"""Container formats, and what FFmpeg does not tell of a file: where another begins in it, and whether it is whole."""

import mmap
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

MP4, MATROSKA, TRANSPORT_STREAM, PROGRAM_STREAM = "mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm", "mpegts", "mpeg"
"""FFmpeg's names for formats."""
BARE = "h264", "hevc"
"""Frames with no container and no timestamps, as some security cameras write them."""
UNSEEKABLE = *BARE, "dhav"
"""Read from the start. After a seek, FFmpeg puts a Dahua file's times back to a whole second."""
HEADERS = {
    MATROSKA: (b"\x1a\x45\xdf\xa3", rb".{1,8}\x42\x86"),
    "avi": (b"RIFF", rb".{4}AVI LIST"),
    "flv": (b"FLV\x01", rb".\x00\x00\x00\x09"),
    "ogg": (b"OggS\x00\x02", rb"\x00{8}"),
}
"""The bytes that a file begins with, and a pattern for those that follow."""

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")  # then its own size, an id, and the file's size
_CLUSTER = b"\x1f\x43\xb6\x75"
_CLUSTER_OPENINGS = 0xE7, 0xBF  # its timestamp, or a checksum
_BLOCKS = 0xA3, 0xA0
_TAIL = 16 << 20  # bytes in which to look for the last cluster; muxers close one after about 5 MB
_MAX_INDEX = 64 << 20  # bytes read of an MP4's index; an hour takes a few MiB


def _boxes(path: Path, start: int = 0) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start and end of an MP4's outermost boxes. The last ends beyond the file if that is cut off."""
    end = path.stat().st_size
    with path.open("rb") as file:
        while file.seek(start) + 8 <= end:
            header = file.read(16)
            size = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4]) or end - start
            if size < 8 or not header[4:8].isalnum():  # a maker's own trailer, or padding
                return
            yield header[4:8], start, start + size
            start += size


def next_mp4(path: Path, offset: int) -> int:
    """Where another MP4 begins after the one at `offset`, or 0."""
    after_index = dropwhile(lambda box: box[0] != b"moov", _boxes(path, offset))
    return next((start for kind, start, _ in after_index if kind == b"ftyp"), 0)


def torn_fragment(path: Path) -> int:
    """Where the MP4 fragment starts in whose header the file ends, or else 0. FFmpeg refuses such a file."""
    boxes = _boxes(path) if path.is_file() else ()
    return next((start for kind, start, end in boxes if kind == b"moof" and end > path.stat().st_size), 0)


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
    start, end = next(((start, end) for kind, start, end in _boxes(path) if kind == b"moov"), (0, 0))
    with path.open("rb") as file:
        file.seek(start)
        tags = re.findall(rb"stsd\0{7}.{5}(.{4})", file.read(min(end - start, _MAX_INDEX)), re.DOTALL)
    tag = b"".join(tags[stream : stream + 1]).decode("latin-1").strip()
    return tag if tag.isascii() and tag.isprintable() else None


def is_whole_avi(path: Path) -> bool:
    """Whether its chunks add up to its size, so that its index lists every frame."""
    place, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while (header := file.read(8)).startswith(b"RIFF"):
            place = file.seek(place + 8 + int.from_bytes(header[4:], "little"))
    return place == size


def is_torn(path: Path, format_name: str, offset: int = 0) -> bool:
    """Whether the file is shorter than its own structure says. `offset` is where its last recording begins."""
    size = path.stat().st_size
    if format_name == MP4:
        return any(end > size for kind, _, end in _boxes(path, offset) if kind in (b"mdat", b"moof"))
    if format_name == MATROSKA:
        return _ends_inside_cluster(path)
    with path.open("rb") as file:
        head = file.read(4096)
    if format_name == "asf" and (place := head.find(_ASF_PROPERTIES)) >= 0:
        return int.from_bytes(head[place + 40 : place + 48], "little") > size
    declared = int.from_bytes(head[4:8], "little" if head.startswith(b"RIFF") else "big")
    return format_name in ("wav", "aiff") and size < declared < 0x7FFF0000  # a stream's writer leaves a huge number


def _ends_inside_cluster(path: Path) -> bool:
    """Whether a Matroska file stops short of the end of its last cluster or block. Its header need give no length."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL))
        tail = file.read()
    if (place := tail.rfind(_CLUSTER)) < 0:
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
