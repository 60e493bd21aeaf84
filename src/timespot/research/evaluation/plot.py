"""A picture of the queries that were answered best and worst."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from timespot.research.datasets import Query
from timespot.research.evaluation.predictions import Prediction

_PLOTTED = 6  # of the best queries, and of the worst


def plot_extremes(
    queries: Sequence[Query], predictions: Mapping[str, Prediction], ious: np.ndarray, path: Path, force: bool
) -> None:
    """`ious` are those of each query's first answer."""
    from timespot.exporting.figures import ACCENT, new_figure, plot_output, save_figure  # loads Matplotlib

    output = plot_output(path, force)
    fits = {query.id: fit for query, fit in zip(queries, ious, strict=True)}
    ranked = sorted(queries, key=lambda query: -fits[query.id])
    shown = ranked[:_PLOTTED] + ranked[_PLOTTED:][-_PLOTTED:]
    figure = new_figure(11, 0.8 * len(shown) + 0.8)
    figure.suptitle("Best and worst queries: true spans in green, the first prediction in blue, later ones paler")
    for axes, query in zip(figure.subplots(len(shown), 1, squeeze=False)[:, 0], shown, strict=True):
        axes.broken_barh([(span.start, span.length) for span in query.spans], (1, 1), color="#2e9e5b")
        moments = predictions[query.id].moments[:5] if query.id in predictions else []
        for rank, (start, end, _) in enumerate(moments):
            axes.broken_barh([(start, end - start)], (0, 0.9), color=ACCENT, alpha=0.2 if rank else 1)
        title = f"IoU {fits[query.id]:.2f}   {query.video}: {textwrap.shorten(query.text, 100)}"
        axes.set_title(title, loc="left", fontsize=9, parse_math=False)
        axes.set(xlim=(0, query.duration), yticks=[])
        axes.tick_params(labelsize=7)
    figure.supxlabel("seconds", fontsize=9)
    with output.writing() as target:
        save_figure(figure, target)
