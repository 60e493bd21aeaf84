"""Matplotlib figures that need no screen and no global state."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure

from timespot.core.errors import UsageError
from timespot.core.files import replacing
from timespot.core.outputs import Output

ACCENT = "#2563eb"


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def check_figure_name(path: Path) -> str:
    """The format that its suffix asks for."""
    kind = path.suffix[1:].lower()
    if kind not in ("png", "jpg", "jpeg", "svg", "pdf"):
        raise UsageError(f"Name the plot {path.stem}.png, .jpg, .svg or .pdf.")
    return kind


def plot_output(path: Path, force: bool) -> Output:
    """Its suffix is checked at once."""
    check_figure_name(path)
    return Output(path, "--plot", force)


def save_figure(figure: Figure, path: Path) -> None:
    kind = check_figure_name(path)
    with replacing(path) as draft, warnings.catch_warnings(action="ignore", category=UserWarning):  # missing glyphs
        figure.savefig(draft, format=kind)
