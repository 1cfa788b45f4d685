"""The new rows' outcomes against their predictions."""

from typing import Any

import numpy as np

from quasireport.arrays import group_means, thinned
from quasireport.language import Language, Text
from quasireport.monitoring import ExternalValidation
from quasireport.report.layout.blocks import FigureBlock
from quasireport.report.plots.canvas import BLUE, GUIDE, MOST_POINTS, ORANGE, Canvas
from quasireport.report.plots.plot import Plot

_GROUPS = 10


def actual_figure(t: Language, validation: ExternalValidation, response: Text) -> FigureBlock:
    """A yes/no response is shown as shares in groups of rows, since single outcomes are all 0 or 1."""
    sample, binary = validation.sample, np.isnan(validation.coverage)
    actual, predicted = validation.outcomes
    shown, place = thinned(len(sample), MOST_POINTS), sample.rows.astype(np.float64)

    def points(canvas: Canvas, x: Any, y: Any) -> None:
        if binary:
            canvas.scatter(*group_means(x, y, _GROUPS), BLUE)
        else:
            for covered, colour in ((True, BLUE), (False, ORANGE)):
                own = shown[validation.covered[shown] == covered]
                canvas.scatter(x[own], y[own], colour)

    def against(canvas: Canvas) -> None:
        points(canvas, predicted, actual)
        ends = [min(canvas.axes.dataLim.min), max(canvas.axes.dataLim.max)]
        canvas.axes.plot(ends, ends, **GUIDE)
        canvas.finish(t("monitoring.plot.predicted", name=response), t("monitoring.plot.actual"))

    def in_order(canvas: Canvas) -> None:
        points(canvas, place, actual - predicted)
        canvas.axes.axhline(0, **GUIDE)
        canvas.finish(t("column.row"), t("monitoring.plot.error"), whole_x=True)

    caption = t.sentences(
        t("monitoring.plot.caption"),
        t("monitoring.plot.grouped" if binary else "monitoring.plot.missed"),
        t("plot.thinned", n=MOST_POINTS) if len(shown) < len(sample) and not binary else None,
    )
    panels = {"actual": against, "errors": in_order}
    return FigureBlock([Plot(key, t, draw, (3.2, 2.3), caption) for key, draw in panels.items()], caption)
