"""How often each direction of bend was chosen."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from quasireport.evidence.bootstrap import Bend
from quasireport.evidence.stability import PredictorStability
from quasireport.language import percent
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, INK, PALE, PINK, YELLOW, Canvas
from quasireport.report.plots.plot import Plot

_COLORS: dict[Bend, str] = {"levels_off": BLUE, "straight": PALE, "accelerates": YELLOW, "turns": PINK, "dropped": INK}


def bends_figure(study: StudyResults, entries: Sequence[PredictorStability]) -> FigureBlock:
    t = study.t
    labels = [study.names.brief(entry.variable) for entry in entries]

    def draw(canvas: Canvas) -> None:
        left = np.zeros(len(entries))
        for bend, color in _COLORS.items():
            right = left + np.nan_to_num([100 * entry.bends.get(bend, 0) for entry in entries])
            if (right > left).any():
                bars = [
                    [(a, row - 0.34), (b, row - 0.34), (b, row + 0.34), (a, row + 0.34)]
                    for row, (a, b) in enumerate(zip(left, right, strict=True))
                ]
                canvas.axes.add_collection(PolyCollection(bars, facecolors=color, linewidths=0))
                canvas.key(Patch(facecolor=color), t(f"bend.{bend}"))
            left = right
        canvas.axes.set_xlim(0, 100)
        canvas.finish(t("plot.share_of_draws"), categories=labels)

    usual = [max(entry.bends, key=entry.bends.__getitem__) for entry in entries]
    summary = [
        t("plot.bend_summary", name=label, bend=t(f"bend.{bend}"), share=percent(entry.bends[bend]))
        for label, bend, entry in zip(labels, usual, entries, strict=True)
    ]
    row = 0.2 if max(len(str(label)) for label in labels) <= 26 else 0.28
    plot = Plot("stability", t, draw, (4.6, 0.75 + row * len(entries)), t.clauses(summary))
    return FigureBlock([plot], t("plot.bends_caption"))
