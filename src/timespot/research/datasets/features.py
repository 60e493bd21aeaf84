"""Stored video features, each with the right rule from rows to seconds."""

import logging
import math
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import read_json
from timespot.core.rows import Features, RowReader
from timespot.models.encoder.registry import check_same_encoder, encoder_record, encoder_spec, recorded_name
from timespot.research.datasets.arrays import ArrayStore
from timespot.research.datasets.query import Query
from timespot.store.feature_folder import read_manifest, unique_name

if TYPE_CHECKING:
    from timespot.search.models import Model

log = logging.getLogger(__name__)

_KEPT_OPEN = 64  # arrays that only their library can read. A batch takes several parts of each of its videos.
_EGO4D_STRIDE = 16 / 30
_EGO4D_WIDTHS = (1024, 1536, 2304)  # Omnivore and SlowFast, whose 32-frame windows centre row k on (k + 1) strides


class FeatureStore:
    def __init__(
        self, path: Path, stride: float | None = None, model: "Model | None" = None, encoder: str | None = None
    ) -> None:
        """Features that do not record their `stride` are read as those were on which `model` was trained."""
        if stride is not None and not 0 < stride < math.inf:
            raise UsageError(f"The stride must be a positive number of seconds, not {stride}.")
        self.path, self._arrays = path, ArrayStore(path)
        manifest = read_manifest(path)
        self.encoder: str | None = recorded_name(encoder) if encoder else manifest.get("encoder")
        if self.encoder and "encoder" in manifest:
            check_same_encoder(manifest, encoder_record(self.encoder), path, "Leave --encoder out.")
        if encoder and self.encoder and "stride" not in manifest:
            stride = stride or (model and model.stride) or encoder_spec(self.encoder).stride
        self.stride: float | None = manifest.get("stride", stride)
        self._offset: float | None = manifest.get("offset")
        if stride is not None and self.stride is not None and not math.isclose(stride, self.stride, rel_tol=1e-3):
            raise TimespotError(f"{path} records a stride of {self.stride:g} s, not {stride:g} s. Leave --stride out.")
        self._trained_at, shape = model.stride if model else None, getattr(model and model.grounder, "shape", None)
        if self.stride is None and (not self._arrays.is_hdf5 or (shape and shape.has_one_stride)):
            self.stride = self._trained_at
        if self.stride is None and not self._arrays.is_hdf5:
            raise UsageError(f"{path} does not record its stride. Give the seconds per row with --stride.")
        if self.stride is None:
            log.warning("No stride given: the rows of %s are taken as spread evenly over each video.", path.name)

    def features(self, query: Query) -> Features:
        """The features of the query's video, cut out of its source video's if need be."""
        key, array, first, timeline = self._located(query)
        rows = self._arrays.read(key, array, slice(first, first + len(timeline)))
        if len(bad := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
            raise TimespotError(f"The features of {query.video} hold NaN or infinity, first in row {bad[0]}.")
        return replace(timeline, rows=rows)

    def reader(self, query: Query) -> RowReader | None:
        """Reads a part of the rows that `features` gives, unchecked, on any thread. None if they are packed whole."""
        key, array, first, _ = self._located(query)
        if not self._arrays.is_seekable(key):
            return None
        lasting = self._arrays.lasting(key, array)

        def read(rows: slice) -> np.ndarray:
            array = self._recent(key) if lasting is None else lasting
            return self._arrays.read(key, array, slice(first + rows.start, first + rows.stop))

        return read

    @cached_property
    def _recent(self) -> Callable[[str], Any]:
        return lru_cache(_KEPT_OPEN)(self._array)

    def _located(self, query: Query) -> tuple[str, Any, int, Features]:
        """The key and the array that hold a video's rows, not yet read; the first of them; and their times."""
        key = self._key(query.video)
        if key is None and query.source_video and query.duration and (key := self._key(query.source_video)):
            array = self._array(key)
            return key, array, *_clip(self._timeline(key, array, None), query, query.duration)
        if key is None:
            raise TimespotError(f"{self.path} has no features for the video {query.video}.")
        record, array = self.path / f"{key}.json", self._array(key)
        duration = query.duration or (read_json(record).get("duration") if self.encoder and record.exists() else None)
        timeline = self._timeline(key, array, duration)
        if (self.path / "feature_shapes.json").exists():  # VSLNet's clips start on a row of their source video
            timeline = replace(timeline, offset=timeline.offset - max(query.source_start, 0) % timeline.stride)
        return key, array, 0, timeline

    def _key(self, video: str) -> str | None:
        stem = Path(video).stem
        if stem == video and self.encoder and any(key.startswith(f"{stem}~") for key in self._arrays.keys):
            raise TimespotError(f"Several videos in {self.path} are called {video}. Name it by its path.")
        names = (video, f"{video}.avi", unique_name(Path(os.path.realpath(video))), stem)
        return next((name for name in names if name in self._arrays.keys), None)

    def _array(self, key: str) -> Any:
        entry = self._arrays.opened(key)
        array = entry.get("features", next(iter(entry.values())) if len(entry) == 1 else None)
        is_table = array is not None and len(array.shape) == 2 and 0 not in array.shape
        if not is_table or self._arrays.read(key, array, slice(0)).dtype.kind not in "fiu":
            found = {name: tuple(array.shape) for name, array in entry.items()}
            raise TimespotError(f"The features of {key} should be one array of rows × width, but are {found}.")
        return array

    def _timeline(self, key: str, array: Any, duration: float | None) -> Features:
        rows, width = array.shape
        if self.stride is None:
            if not (duration := duration or rows * (self._trained_at or 0)):
                raise UsageError(f"The annotations give no duration for {key}, so --stride is needed.")
            return Features(np.empty((rows, 0)), duration / rows, duration)
        duration = duration or rows * self.stride
        if abs(rows - duration / self.stride) > max(3, 1.5 / self.stride):
            raise TimespotError(
                f"{key} has {rows} rows for {duration:.1f} s, which suggests a stride of "
                f"{duration / rows:.4g} s, not {self.stride:.4g} s."
            )
        official = width in _EGO4D_WIDTHS and math.isclose(self.stride, _EGO4D_STRIDE, rel_tol=1e-3)
        offset = self._offset if self._offset is not None else official * self.stride / 2
        return Features(np.empty((rows, 0)), self.stride, duration, offset)


def _clip(source: Features, query: Query, duration: float) -> tuple[int, Features]:
    start = query.source_start
    if start + duration > source.duration + max(3 * source.stride, 1.5):
        raise TimespotError(f"The features of {query.source_video} end before its clip {query.video}. Wrong stride?")
    first, stop = math.floor(source.edges(start)), math.ceil(source.edges(start + duration))
    offset = source.offset + first * source.stride - start
    return first, Features(source.rows[first:stop], source.stride, duration, offset)
