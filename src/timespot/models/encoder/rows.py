"""A video file to feature rows. Decoding runs ahead of encoding, in other threads and in bounded memory."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

import numpy as np

from timespot.core.encoder import Encoder, EncoderSpec
from timespot.core.errors import TimespotError
from timespot.core.rows import row_count
from timespot.media.decode.probe import Video
from timespot.media.decode.sample import pictures
from timespot.models.devices import cores
from timespot.models.encoder.duplicates import encode_block

log = logging.getLogger(__name__)

BLOCK = 32
"""Rows encoded together. A block depends on no other, so work resumes at any multiple of this."""
_SEGMENT = 4 * BLOCK  # rows given to one of several decoders
_HARDWARE_DECODERS = {"cuda": "cuda", "mps": "videotoolbox"}


def row_pictures(
    video: Video, spec: EncoderSpec, rows: Sequence[int], hardware: str | None = None
) -> Generator[np.ndarray, None, None]:
    """(frames, side, side, 3) pictures for each row, spread evenly over its seconds."""
    starts = np.array(rows)[:, None] * spec.stride
    lengths = np.minimum(spec.stride, video.duration - starts)
    times = (starts + lengths * (np.arange(spec.frames) + 0.5) / spec.frames).ravel().tolist()
    width, height = spec.scaled_size(video.width, video.height)
    left, top = (width - spec.side) // 2, (height - spec.side) // 2
    slack = spec.stride / spec.frames / 2
    frames = []
    for picture in pictures(video, times, (width, height), slack=slack, method=spec.method, hardware=hardware):
        frames.append(picture[top : top + spec.side, left : left + spec.side])
        if len(frames) == spec.frames:
            yield np.stack(frames)
            frames = []


def sample_rows(video: Video, spec: EncoderSpec) -> np.ndarray:
    """The pictures of a few rows from across the video."""
    count = row_count(video.duration, spec.stride)
    rows = np.unique(np.linspace(0, count - 1, max(2, 8 // spec.frames)).astype(int))
    return np.concatenate([list(row_pictures(video, spec, range(row, row + 1))) for row in rows])


def encode_rows(
    video: Video, vision: Encoder, rows: Sequence[int], known: Mapping[int, np.ndarray] | None = None
) -> Iterator[np.ndarray]:
    """Blocks of float16 unit vectors for some rising rows. `known` ones are not encoded again."""
    vectors_known = ((known or {}).get(row) for row in rows)
    decoders = min(8, cores() // (4 if vision.device == "cpu" else 2))
    step = _SEGMENT if decoders > 1 else max(1, len(rows))
    hardware = _HARDWARE_DECODERS.get(vision.device.partition(":")[0])
    segments = (_decoded(video, vision.spec, rows[i : i + step], hardware) for i in range(0, len(rows), step))
    with closing(_read_ahead(segments, max(1, decoders), _SEGMENT if decoders > 1 else 2 * BLOCK)) as decoded:
        while block := list(islice(decoded, BLOCK)):
            vectors = encode_block(np.stack(block), vision, list(islice(vectors_known, len(block))))
            if not np.isfinite(vectors).all():
                cause = f"{vision.spec.name} gave invalid numbers for {video.path}."
                raise TimespotError(cause, "Try --precision fp32.", kind="invalid-vectors", path=str(video.path))
            yield vectors.astype(np.float16)


def _decoded(
    video: Video, spec: EncoderSpec, rows: Sequence[int], hardware: str | None
) -> Generator[np.ndarray, None, None]:
    """`row_pictures`. If the GPU's decoder fails, at the start or later, the CPU goes on from that row."""
    done = 0
    if hardware:
        try:
            with closing(row_pictures(video, spec, rows, hardware)) as decoded:
                for row in decoded:
                    yield row
                    done += 1
        except (TimespotError, RuntimeError, ValueError, OSError) as error:
            log.debug("Decoding %s on the CPU: the GPU's decoder did not take it (%s).", video.path.name, error)
    if done < len(rows):
        yield from row_pictures(video, spec, rows[done:])


def _read_ahead(
    segments: Iterator[Generator[np.ndarray, None, None]], workers: int, depth: int
) -> Generator[np.ndarray, None, None]:
    """Chain the segments, running up to `workers` of them in threads that each hold at most `depth` items."""
    stop = threading.Event()
    running: deque[tuple[threading.Thread, queue.Queue[np.ndarray | Exception | None]]] = deque()

    def fill(segment: Generator[np.ndarray, None, None], out: queue.Queue[np.ndarray | Exception | None]) -> None:
        try:
            with closing(segment):
                for item in segment:
                    out.put(item)
                    if stop.is_set():
                        return
            out.put(None)
        except Exception as error:
            out.put(error)

    try:
        while True:
            for segment in islice(segments, workers - len(running)):
                out: queue.Queue[np.ndarray | Exception | None] = queue.Queue(depth)
                running.append((threading.Thread(target=fill, args=(segment, out), daemon=True), out))
                running[-1][0].start()
            if not running:
                return
            while (item := running[0][1].get()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
            running.popleft()
    finally:
        stop.set()
        for thread, out in running:
            while not out.empty():
                out.get()
            thread.join()
