"""Predicted against true spans, for the best and the worst queries."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from timespot.exporting.figures import ACCENT, new_figure, save_figure
from timespot.research.datasets.query import Query
from timespot.research.evaluation.metrics import overlaps
from timespot.research.evaluation.predictions import Prediction

_EACH = 6


def plot_queries(queries: Sequence[Query], predictions: Mapping[str, Prediction], path: Path) -> None:
    fits = {query.id: overlaps(query, predictions.get(query.id))[:1].max(initial=0) for query in queries}
    ranked = sorted(queries, key=lambda query: -fits[query.id])
    shown = ranked[:_EACH] + ranked[_EACH:][-_EACH:]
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
    save_figure(figure, path)
