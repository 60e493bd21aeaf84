"""The folders of an encoder's towers in ONNX, each converted when it is first asked for.

What converts them is imported only then, since the onnx package is slow to load.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from timespot.models.cache import Report, cache_folder, discard, in_child, prepare, report_in
from timespot.models.encoder.spec import ClipSpec
from timespot.models.onnx.architecture import Half
from timespot.models.onnx.runtime import Unusable

T = TypeVar("T")

VERSION = 4
"""Of the graphs."""

_TEXT_AGREEMENT = 0.997  # the least cosine to fp32 on the check sentences, leaving room for worse ones
_VISION_AGREEMENT = 0.95  # the mean cosine to fp32 on the user's pictures


def folder_of(spec: ClipSpec, half: Half, precision: str) -> Path:
    return cache_folder(spec.name) / f"{half}-{precision}-{VERSION}"


def opened(find: Callable[[], Path], load: Callable[[Path], T]) -> T:
    """`load(find())`. A tower that was damaged in the cache is converted again."""
    folder = find()
    try:
        return load(folder)
    except Unusable:
        discard(folder)
    return load(find())


def fp32(spec: ClipSpec, half: Half) -> Path:
    def write(draft: Path) -> None:
        from timespot.models.onnx.tower_graphs import write_graph

        write_graph(draft, spec, half)

    prepare(folder := folder_of(spec, half, "fp32"), write)
    return folder


def int8_text(spec: ClipSpec) -> Path | None:
    """None if it does not agree with fp32."""

    def convert(draft: Path) -> Report | None:
        from timespot.models.onnx.convert import quantise_text

        return in_child(f"Preparing {spec.name} for sentences", quantise_text, spec, draft)

    folder = folder_of(spec, "text", "int8")
    return folder if prepare(folder, convert)["agreement"] >= _TEXT_AGREEMENT else None


def has_int8_vision(spec: ClipSpec) -> bool:
    return (report_in(folder_of(spec, "vision", "int8")) or {}).get("agreement", 0) >= _VISION_AGREEMENT


def int8_vision(spec: ClipSpec, sample: Callable[[], np.ndarray], *, only_if_faster: bool) -> Path:
    """It is checked on the pictures of `sample`. One that failed on other pictures is tried again on these."""

    def convert(draft: Path) -> Report | None:
        from timespot.models.onnx.convert import quantise_vision

        return in_child(f"Preparing {spec.name} for pictures", quantise_vision, spec, sample(), draft)

    folder = folder_of(spec, "vision", "int8")
    report = prepare(folder, convert, again=folder.exists() and not has_int8_vision(spec))
    if not report["agreement"] >= _VISION_AGREEMENT:
        raise Unusable(f"it agrees with fp32 only to a cosine of {report['agreement']:.3f}.")
    if only_if_faster and report["speedup"] < 1:
        raise Unusable("fp32 is faster on this processor.")
    return folder
