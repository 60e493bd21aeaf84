"""Notes and annotations as outputs, each with the way to know one that an earlier run wrote."""

import json
import re
from pathlib import Path
from typing import Any

from timespot.core.outputs import Output

_LONGEST_ROW = 1 << 20  # bytes; a film that is named by mistake is not read whole


def narrations_output(path: Path, force: bool) -> Output:
    return Output(path, "narrations", force, _is_narration)


def annotations_output(path: Path, force: bool) -> Output:
    return Output(path, "convert", force, lambda old: list(_first_row(old))[:3] == ["id", "video", "text"])


def _is_narration(path: Path) -> bool:
    row = _first_row(path)
    return list(row) == ["id", "video", "text", "timestamp"] and bool(re.fullmatch(r"n\d+", str(row["id"])))


def _first_row(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            row = json.loads(file.readline(_LONGEST_ROW))
        except (ValueError, RecursionError):
            return {}
    return row if isinstance(row, dict) else {}
