"""The plots of residuals and influence."""

from collections.abc import Callable
from typing import Any

import numpy as np

from quasireport.evidence import Influence
from quasireport.language import r_squared
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, INK, MOST_POINTS, Canvas, thinned
from quasireport.report.plots.plot import Plot

_NAMED = 3
_GUIDE: dict[str, Any] = {"color": INK, "lw": 0.7, "ls": (0, (4, 3)), "zorder": 2}

# Each plot's key, with the measures on its two axes.
_PANELS = {
    "residuals": ("fitted", "residual"),
    "qq": ("quantile", "studentised"),
    "scale_location": ("fitted", "spread"),
    "leverage": ("leverage", "studentised"),
}


def residuals_figure(study: StudyResults, influence: Influence) -> FigureBlock:
    t = study.t

    def panel(across: str, up: str) -> Callable[[Canvas], None]:
        def draw(canvas: Canvas) -> None:
            axes, points, notable = canvas.axes, influence.plotted, influence.notable
            x, y = getattr(points, across), getattr(points, up)
            finite = np.isfinite(x) & np.isfinite(y)
            canvas.scatter(x[finite], y[finite])
            if across == "quantile" and finite.any():
                ends = [x[finite].min(), x[finite].max()]
                axes.plot(ends, ends, **_GUIDE)
            elif up != "spread":
                axes.axhline(0, **_GUIDE)
            if across == "fitted":
                axes.plot(influence.trend.fitted, getattr(influence.trend, up), color=BLUE, zorder=3)
            axes.margins(0.09)
            x, y = getattr(notable, across), getattr(notable, up)
            named = np.flatnonzero(np.isfinite(x) & np.isfinite(y))[:_NAMED]
            canvas.name_rows(x[named], y[named], notable.rows[named].tolist(), leftwards=across == "quantile")
            canvas.finish(t(f"plot.axis.{across}"), t(f"plot.axis.{up}"))

        return draw

    plots = [Plot(key, t, panel(*axes), (3.2, 2.05), t(f"plot.description.{key}")) for key, axes in _PANELS.items()]
    caption = t.sentences(
        t("plot.residuals_caption"),
        t("plot.trend") if len(influence.trend.fitted) else None,
        t("plot.notable") if len(influence.notable.rows) else None,
        t("plot.thinned_extremes") if len(influence.plotted.rows) < len(influence.points.rows) else None,
    )
    return FigureBlock(plots, caption)


def fit_figure(study: StudyResults) -> FigureBlock:
    """Observed against fitted, for a model that has neither a front nor a single curve to show."""
    t, model = study.t, study.model

    def draw(canvas: Canvas) -> None:
        rows = thinned(len(model.sample), MOST_POINTS)
        canvas.scatter(model.fitted[rows], model.sample.y[rows], BLUE)
        ends = [model.sample.y[rows].min(), model.sample.y[rows].max()]
        canvas.axes.plot(ends, ends, **_GUIDE)
        canvas.finish(t("plot.axis.fitted"), study.response_axis)

    thin = t("plot.thinned", n=MOST_POINTS) if len(model.sample) > MOST_POINTS else None
    plot = Plot("fit", t, draw, (3.7, 2.75), t("plot.description.fit", r2=r_squared(model.r2)))
    return FigureBlock([plot], t.sentences(t("plot.fit_caption"), thin))
