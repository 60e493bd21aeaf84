"""A picture of one search: the score over time, and a thumbnail of each of the first moments."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator

from timespot.common.figures import ACCENT, new_figure, save_figure
from timespot.grounders.base import MATCH
from timespot.media.probe import inspect
from timespot.media.sample import thumbnail
from timespot.timeline.clock import format_time
from timespot.timeline.spans import Moment

_SHOWN, _MATCHED, _WEAK = 5, "#f59e0b", "#9ca3af"


def plot_moments(path: Path, sentence: str, curve: np.ndarray, moments: Sequence[Moment], out: Path) -> None:
    video, figure = inspect(path), new_figure(12, 5.4)
    figure.suptitle(f"“{textwrap.shorten(sentence, 100)}” in {path.name}", parse_math=False)
    grid = figure.add_gridspec(2, _SHOWN, height_ratios=(3, 2))
    scores = figure.add_subplot(grid[0, :], xlim=(0, video.duration), ylim=(0, 1.1), ylabel="score")
    scores.plot(*curve.T, color=ACCENT, linewidth=1.2, marker="." if len(curve) < 3 else "")
    scores.axhline(MATCH, color=_WEAK, linestyle=":", linewidth=1)
    scores.spines[["top", "right"]].set_visible(False)
    scores.xaxis.set_major_locator(MaxNLocator(steps=[1, 1.5, 3, 6, 10]))
    scores.xaxis.set_major_formatter(FuncFormatter(lambda time, _: format_time(time).removesuffix(".0")))
    for rank, moment in enumerate(moments[:_SHOWN], start=1):
        middle = (moment.start + moment.end) / 2
        colour = _MATCHED if moment.match else _WEAK
        scores.axvspan(moment.start, moment.end, facecolor=colour, edgecolor=colour, alpha=0.3)
        scores.text(middle, 1.03, str(rank), ha="center", fontweight="bold")
        picture = figure.add_subplot(grid[1, rank - 1])
        picture.imshow(thumbnail(video, middle))
        verdict = f"score {moment.score:.2f}" + ("" if moment.match else ", probably not it")
        picture.set_title(f"{rank}. {format_time(moment.start)} – {format_time(moment.end)}\n{verdict}", fontsize=9)
        picture.set_axis_off()
    save_figure(figure, out)
