"""Predictions and plots as outputs, each with the way to know one that an earlier run wrote."""

from pathlib import Path

from PIL import Image

from timespot.core.outputs import Output
from timespot.research.evaluation.predictions import read_predictions

_PLOT_DPI = 110, 110  # that of `new_figure`; Matplotlib signs every format but JPEG
_LARGEST_PLOT = 20 << 20  # bytes


def predictions_output(path: Path, command: str, force: bool) -> Output:
    return Output(path, command, force, lambda old: bool(read_predictions(old)))


def plot_output(path: Path, force: bool) -> Output:
    """Its suffix is checked at once."""
    from timespot.exporting.figures import check_figure_name  # loads Matplotlib

    check_figure_name(path)
    return Output(path, "--plot", force, _is_plot)


def _is_plot(path: Path) -> bool:
    if path.stat().st_size > _LARGEST_PLOT:
        return False
    if b"Matplotlib" in path.read_bytes():
        return True
    with Image.open(path) as picture:
        return picture.info.get("dpi") == _PLOT_DPI
