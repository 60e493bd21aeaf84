"""What a table holds, and how it is written.

A table is {row: {column: cell}}. A cell is a number, a short text, or a mean with its 95% interval.
"""

import numpy as np
from scipy import stats

from timespot.research.evaluation.bootstrap import intervals


def estimate(value, low, high, count):
    return {"value": float(value), "low": float(low), "high": float(high), "count": int(count)}


def percent(values, videos=None):
    """The mean of shares or of IoUs. With ten `videos` or more, whole videos are resampled for its interval."""
    if not len(values := np.asarray(values)):
        return ""
    is_share, values = values.dtype == bool, 100 * values.astype(float)
    if videos is not None and values.std() and (bounds := intervals(values[:, None], np.array(videos), 0)) is not None:
        return estimate(values.mean(), *bounds[0], len(values))
    if is_share:
        low, high = stats.binomtest(np.count_nonzero(values), len(values)).proportion_ci(method="wilson")
        return estimate(values.mean(), 100 * low, 100 * high, len(values))
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    low, high = np.clip(values.mean() + np.array([-half, half]), 0 if values.min() >= 0 else -100, 100)
    return estimate(values.mean(), low, high, len(values))


def share(values):
    """In whole percent, for a count that describes the answers and is no accuracy."""
    return round(100 * np.mean(values)) if len(values) else ""


def transposed(table):
    rows = dict.fromkeys(row for cells in table.values() for row in cells)
    return {row: {column: cells.get(row, "") for column, cells in table.items()} for row in rows}


def written(cell):
    if isinstance(cell, dict):
        if cell["high"] - cell["low"] < 0.05:
            return f"{cell['value']:z.0f}"
        digits = int(cell["low"] < 0)  # it is a difference
        value, low, high = (f"{cell[key]:z.{digits}f}".replace("-", "−") for key in ("value", "low", "high"))
        return f"{value} ({low}{' to ' if cell['low'] < 0 else '–'}{high})"
    if isinstance(cell, str):
        return cell
    digits = 0 if isinstance(cell, int) or abs(cell) >= 20 else 1 if abs(cell) >= 1 else 2 if abs(cell) >= 0.1 else 3
    return f"{cell:z,.{digits}f}".replace("-", "−")


def markdown(title, table):
    columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
    lines = [[title, *columns], *([row, *(written(cells.get(c, "")) for c in columns)] for row, cells in table.items())]
    head, *body = ("| " + " | ".join(line) + " |" for line in lines)
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body]) + "\n"
