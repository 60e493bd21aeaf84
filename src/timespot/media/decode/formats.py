"""Container formats, and what FFmpeg does not tell of a file: where another begins in it, and whether it is whole."""

import mmap
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Literal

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

_DECLARED_SIZE: dict[str, tuple[bytes, Literal["big", "little"]]] = {
    MATROSKA: (rb"\x18\x53\x80\x67\x01(.{7})", "big"),
    "asf": (rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11.{32}(.{8})", "little"),
    "wav": (rb"^RIFF(.{4})", "little"),
    "aiff": (rb"^FORM(.{4})", "big"),
}
"""Where a header gives the length of its file, and in which byte order."""
_MAX_INDEX = 64 << 20  # bytes read of an MP4's index; an hour takes a few MiB
_HEADER = 1 << 18  # bytes read of any other format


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


def _in_header(path: Path, format_name: str, pattern: bytes) -> list[bytes]:
    """What a pattern finds where the file describes its streams."""
    indexes = ((start, end) for kind, start, end in _boxes(path) if kind == b"moov")
    start, end = next(indexes, (0, 0)) if format_name == MP4 else (0, _HEADER)
    with path.open("rb") as file:
        file.seek(start)
        return re.findall(pattern, file.read(min(end - start, _MAX_INDEX)), re.DOTALL)


def needs_dolby_vision(path: Path, format_name: str) -> bool:
    """Whether an MP4's or a Matroska file's configuration record says that no other standard can show the picture."""
    records = _in_header(path, format_name, rb"dv[cvw]C(?:\x41\xed.)?[\1-\3]\0(...)")
    return any(profile >> 1 in (5, 10, 20) and not compatible >> 4 for profile, _, compatible in records)


def mxf_timecode_count(path: Path) -> int | None:
    """The StartTimecode of its first timecode track, in that track's own frames."""
    return next(map(int.from_bytes, _in_header(path, "mxf", rb"\x15\x01\0\x08(\0{4}.{4})")), None)


def mp4_codec_tag(path: Path, stream: int) -> str | None:
    """Such as "apac". PyAV gives no name for a stream that it has no decoder for."""
    tags = _in_header(path, MP4, rb"stsd\0{7}.{5}(.{4})")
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
    if format_name not in _DECLARED_SIZE:
        return False
    pattern, order = _DECLARED_SIZE[format_name]
    with path.open("rb") as file:
        found = re.search(pattern, file.read(4096), re.DOTALL)
    # The writer of a stream, who cannot know its length, leaves a number near the largest.
    return found is not None and size < int.from_bytes(found[1], order) < 0.4999 * 256 ** len(found[1])
