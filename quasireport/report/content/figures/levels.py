"""The fit at each level of a factor, and a predictor's curve at each level or typical value of another."""

from itertools import cycle

import numpy as np

from quasireport.language import join, significant
from quasireport.models.effects import typical_values
from quasireport.models.margins import Margin
from quasireport.models.profiles import average_rows
from quasireport.report.content.figures.axes import EffectAxes
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, GREEN, INK, ORANGE, PINK, SKY, YELLOW, Canvas, thinned
from quasireport.report.plots.plot import Plot
from quasireport.sample import Factor

MOST_LEVELS = 12
_STYLES = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PINK, ":"), (SKY, "-"), (YELLOW, "--"), (INK, "-.")]
MOST_LINES = len(_STYLES)


def levels_plot(study: StudyResults, factor: Factor, size: tuple[float, float], most: int) -> Plot:
    """The levels run down the side, from the highest fit to the lowest."""
    model, axes, codes = study.model, EffectAxes(study, factor.name), study.model.sample.columns[factor.name]

    def draw(canvas: Canvas) -> None:
        fit = Margin(model, factor.name).fit(np.arange(len(factor.levels)))
        fit += model.fitted.mean() - fit[codes].mean()
        order, rows = np.argsort(-fit), thinned(len(codes), most)
        places = np.argsort(order)
        canvas.logarithmic(x=axes.log_y)
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))
        if model.link:
            rows_at = average_rows(model.design, model.sample.take(rows), factor.name, range(len(fit)))
            margins = model.fit.critical * np.array([model.fit.estimate(row).std_error for row in rows_at])
            canvas.axes.hlines(places, axes.y(fit - margins), axes.y(fit + margins), color=BLUE, alpha=0.3, lw=4)
        else:
            canvas.scatter(axes.y(fit[codes[rows]] + model.residuals[rows]), places[codes[rows]] + jitter)
        canvas.axes.plot(axes.y(fit), places, "o", color=BLUE, ms=5.5, mec="white", mew=0.6, zorder=3)
        label, response = axes.labels
        canvas.finish(response, label, categories=[factor.levels[code] for code in order])

    description = study.t("plot.levels_description", response=study.response, name=study.names(factor.name))
    return Plot(f"effect:{factor.name}", study.t, draw, size, description)


def interaction_plot(study: StudyResults, key: str, variable: str, other: str, size: tuple[float, float]) -> Plot:
    t, model, axes = study.t, study.model, EffectAxes(study, variable, other)

    def draw(canvas: Canvas) -> None:
        axes.start(canvas)
        values = model.sample.columns[variable]
        low, high = np.quantile(values, [0.01, 0.99])
        x = axes.grid(*((low, high) if low < high else (values.min(), values.max())))[::3]
        for (shown, value), (color, dashes) in zip(
            typical_values(model.design, model.sample, other).items(), cycle(_STYLES)
        ):
            (line,) = canvas.axes.plot(
                x, axes.y(Margin(model, variable, {other: value}).fit(x)), color=color, ls=dashes
            )
            at = shown if isinstance(shown, str) else t.show(significant(shown, 3, trim=True))
            canvas.key(line, at if isinstance(shown, str) else join([study.names.brief(other), at], " = "))
        canvas.finish(*axes.labels)

    description = t("plot.interaction_description", name=study.names(variable), other=study.names(other))
    return Plot(key, t, draw, size, description)
