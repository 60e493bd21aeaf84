"""A video file to feature rows. Decoding runs ahead of encoding, in other threads and in bounded memory."""

import logging
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from types import MappingProxyType

import numpy as np

from timespot.core.encoder import EncoderSpec, Vision
from timespot.core.errors import TimespotError
from timespot.core.rows import row_count
from timespot.media.decode.formats import UNSEEKABLE
from timespot.media.decode.probe import Video
from timespot.media.decode.sample import ANY_DECODER, Decoder, pictures
from timespot.models.devices import cores
from timespot.models.encoder.blocks import Block, encode_blocks

log = logging.getLogger(__name__)

_SEGMENT_BLOCKS, _SEGMENT_SECONDS = 4, 128  # the most that is given at once to one of several decoders
_HARDWARE_DECODERS = {"cuda": "cuda", "mps": "videotoolbox"}


def row_pictures(
    video: Video, spec: EncoderSpec, rows: Sequence[int], decoder: Decoder = ANY_DECODER
) -> Iterator[np.ndarray]:
    """(frames, side, side, 3) pictures for each of some rising rows. Clips that overlap share one pass of decoding."""
    times, places = np.unique(spec.frame_times(rows, video.duration).round(6), return_inverse=True)
    size, slack = spec.scaled_size(video.width, video.height), (spec.clip or spec.stride) / spec.frames / 2
    scaled = pictures(video, times.tolist(), size, slack=slack, method=spec.method, decoder=decoder)
    clips, held = deque(places.reshape(-1, spec.frames).tolist()), {}
    for place, frame in enumerate(scaled):
        held[place] = spec.square(frame)
        while clips and clips[0][-1] in held:
            yield np.stack([held[each] for each in clips.popleft()])
            held = {each: picture for each, picture in held.items() if clips and each >= clips[0][0]}


def sample_rows(video: Video, spec: EncoderSpec) -> np.ndarray:
    """The pictures of a few rows from across the video."""
    count = row_count(video.duration, spec.stride)
    rows = np.unique(np.linspace(0, count - 1, max(2, 8 // spec.frames)).astype(int))
    return np.concatenate([list(row_pictures(video, spec, range(row, row + 1))) for row in rows])


def encode_rows(
    video: Video,
    spec: EncoderSpec,
    vision: Vision,
    rows: Sequence[int],
    known: Mapping[int, np.ndarray] = MappingProxyType({}),
    tolerance: float = 0,
) -> Iterator[np.ndarray]:
    """Blocks of float16 unit vectors for some rising rows. `known` and `tolerance` are those of a `Block`."""
    parts = [np.array(rows[first : first + spec.block]) for first in range(0, len(rows), spec.block)]
    together = min(8, cores()) if tolerance else 1  # a block that is halved asks for only a few pictures at a time
    with closing(_read_ahead(video, spec, vision.device, rows, together)) as decoded:
        for group in (parts[first : first + together] for first in range(0, len(parts), together)):
            blocks = [
                Block(np.stack([*islice(decoded, len(n))]), spec, [*map(known.get, n)], tolerance, n * spec.stride)
                for n in group
            ]
            encode_blocks(blocks, vision)
            for block in blocks:
                if not np.isfinite(vectors := block.vectors).all():
                    cause = f"The encoder gave invalid numbers for {video.path}."
                    raise TimespotError(cause, "Try --precision fp32.", kind="invalid-vectors", path=str(video.path))
                yield vectors.astype(np.float16)


def _decoded(video: Video, spec: EncoderSpec, rows: Sequence[int], decoder: Decoder) -> Iterator[np.ndarray]:
    """`row_pictures`. If the GPU's decoder fails, at the start or later, the CPU goes on from that row."""
    done = 0
    if decoder.hardware:
        try:
            for row in row_pictures(video, spec, rows, decoder):
                yield row
                done += 1
        except (TimespotError, RuntimeError, ValueError, OSError) as error:
            log.debug("Decoding %s on the CPU: the GPU's decoder did not take it (%s).", video.path.name, error)
    if done < len(rows):
        yield from row_pictures(video, spec, rows[done:], Decoder(threads=decoder.threads))


def _shared_out(video: Video, spec: EncoderSpec, device: str, rows: Sequence[int]) -> tuple[int, int]:
    """The number of decoders, and of the rows in a segment. One decoder takes them all as one."""
    seconds = (rows[-1] - rows[0] + 1) * spec.stride
    step = max(1, min(_SEGMENT_BLOCKS * spec.block, int(len(rows) * _SEGMENT_SECONDS / seconds)))
    count = min(8, cores(), max(2, cores() // (4 if device == "cpu" else 2)), -(-len(rows) // step))
    can_seek = all(part.format not in UNSEEKABLE for part in video.segments)
    return (count, step) if count > 1 and can_seek else (1, len(rows))


def _read_ahead(
    video: Video, spec: EncoderSpec, device: str, rows: Sequence[int], blocks: int
) -> Generator[np.ndarray, None, None]:
    """The rows' pictures, which are taken so many `blocks` at once.

    Decoders, each in its own thread, take segments in turn, and are asked a row at a time.
    """
    count, step = _shared_out(video, spec, device, rows)
    ahead = blocks * spec.block + (count * step if count > 1 else spec.block)
    kind = Decoder(_HARDWARE_DECODERS.get(device.partition(":")[0]), cores() // count)
    decoders, asked = [ThreadPoolExecutor(1) for _ in range(count)], deque[Future[list[np.ndarray]]]()
    try:
        for decoder, first in zip(cycle(decoders), range(0, len(rows), step)):
            segment = _decoded(video, spec, own := rows[first : first + step], kind)
            for left in range(len(own), 0, -1):  # the last row runs it to its end, where it tells of any damage
                asked.append(decoder.submit(list, islice(segment, 1) if left > 1 else segment))
                if len(asked) > ahead:
                    yield from asked.popleft().result()
        while asked:
            yield from asked.popleft().result()
    finally:
        for decoder in decoders:
            decoder.shutdown(cancel_futures=True)
