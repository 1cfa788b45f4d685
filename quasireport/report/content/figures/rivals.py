"""Accuracy against nonlinearity, for the models of a comparison."""

from collections.abc import Sequence

import numpy as np

from quasireport.arrays import Floats, undominated
from quasireport.language import Language
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.plots.canvas import BLUE, Canvas
from quasireport.report.plots.plot import Plot


def rivals_figure(t: Language, numbers: Sequence[int], nonlinearity: Floats, r2: Floats) -> FigureBlock | None:
    """The best model comes first."""
    known = np.isfinite(nonlinearity) & np.isfinite(r2)
    if known.sum() < 2:
        return None
    x, y = nonlinearity[known], r2[known]
    front = undominated(x, y)

    def draw(canvas: Canvas) -> None:
        axes = canvas.axes
        (steps,) = axes.step([*x[front], x.max()], [*y[front], y.max()], where="post", color=BLUE, lw=1, zorder=2)
        if known[0]:
            (star,) = axes.plot(x[0], y[0], "*", color=BLUE, ms=13, mec="white", mew=0.6, zorder=5)
            canvas.key(star, t("ranking.plot.best"))
        canvas.key(steps, t("plot.front"))
        axes.margins(0.08, 0.15)
        canvas.name_rows(x, y, np.array(numbers)[known].astype(str).tolist())
        canvas.finish(t("plot.nonlinearity"), t("criterion.r2"))

    absent = t.list(map(str, np.array(numbers)[~known]), 8)
    caption = t.sentences(t("ranking.plot.caption"), t("ranking.plot.absent", numbers=absent) if absent else None)
    return FigureBlock([Plot("rivals", t, draw, (3.7, 2.75), t("ranking.plot.caption"))], caption)
