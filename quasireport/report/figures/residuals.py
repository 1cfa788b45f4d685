"""The plots of residuals and influence."""

from collections.abc import Callable

import numpy as np

from quasireport.evidence import Influence
from quasireport.families.common.calibration import Calibration
from quasireport.report.layout.blocks import FigureBlock
from quasireport.report.plots.canvas import BLUE, GUIDE, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.study import StudyResults

_NAMED, _SIZE = 3, (2.3, 1.6)

# Each plot's key, with the measures on its two axes.
_PANELS = {
    "residuals": ("fitted", "residual"),
    "qq": ("quantile", "studentised"),
    "leverage": ("leverage", "studentised"),
}


def _calibration(study: StudyResults, found: Calibration) -> Plot:
    t, (_, predicted, observed, lower, upper) = study.t, np.transpose(found.bins)

    def draw(canvas: Canvas) -> None:
        canvas.axes.plot(predicted, predicted, **GUIDE)
        canvas.axes.vlines(predicted, lower, upper, color=BLUE, alpha=0.25, lw=3)
        canvas.axes.plot(predicted, observed, "o", color=BLUE, ms=3.5, zorder=3)
        canvas.axes.margins(0.09)
        canvas.finish(t("plot.axis.predicted"), t("plot.axis.observed"))

    return Plot("calibration", t, draw, _SIZE, t("plot.description.calibration"))


def residuals_figure(study: StudyResults, influence: Influence) -> FigureBlock:
    t, rows = study.t, study.named_rows or influence.notable.rows[:_NAMED].tolist()
    named, labels = influence.points.rows.searchsorted(rows), study.row_names.labels(rows)

    def panel(across: str, up: str) -> Callable[[Canvas], None]:
        def draw(canvas: Canvas) -> None:
            axes, points = canvas.axes, influence.plotted
            x, y = getattr(points, across), getattr(points, up)
            finite = np.isfinite(x) & np.isfinite(y)
            canvas.scatter(x[finite], y[finite])
            if across == "quantile" and finite.any():
                ends = [x[finite].min(), x[finite].max()]
                axes.plot(ends, ends, **GUIDE)
            else:
                axes.axhline(0, **GUIDE)
            if across == "fitted":
                axes.plot(influence.trend.fitted, influence.trend.residual, color=BLUE, zorder=3)
            axes.margins(0.09)
            x, y = (getattr(influence.points, measure)[named] for measure in (across, up))
            finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
            canvas.name_rows(x[finite], y[finite], [labels[at] for at in finite], leftwards=across == "quantile")
            canvas.finish(t(f"plot.axis.{across}"), t(f"plot.axis.{up}"))

        return draw

    plots = [Plot(key, t, panel(*axes), _SIZE, t(f"plot.description.{key}")) for key, axes in _PANELS.items()]
    if found := (study.validation and study.validation.calibration) or study.evidence.calibration:
        plots = [_calibration(study, found), *plots[1:]]
    caption = t.sentences(
        t("plot.residuals_caption"),
        t("plot.trend") if len(influence.trend.fitted) and not found else None,
        t("plot.marked_rows" if study.named_rows else "plot.notable") if rows else None,
        t("plot.thinned_extremes") if len(influence.plotted.rows) < len(influence.points.rows) else None,
    )
    return FigureBlock(plots, caption, in_row=True)
