"""The fit at each level of a factor, and a predictor's curve at each level or typical value of another."""

from itertools import cycle

import numpy as np

from quasireport.language import join, significant
from quasireport.models.effects import typical_values
from quasireport.models.partial_effects import factor_named, two_values
from quasireport.report.content.associations import AssociationWords
from quasireport.report.content.figures.axes import EffectAxes
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, GREEN, INK, ORANGE, PINK, SKY, YELLOW, Canvas, thinned
from quasireport.report.plots.plot import Plot

MOST_LEVELS = 12
_STYLES = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PINK, ":"), (SKY, "-"), (YELLOW, "--"), (INK, "-.")]
MOST_LINES = len(_STYLES)


def levels_plot(study: StudyResults, variable: str, size: tuple[float, float], most: int) -> Plot:
    """Of a factor, or of a number with two values. The levels run down the side, from the highest fit to the lowest."""
    axes, values = EffectAxes(study, variable), study.model.sample.columns[variable]
    factor = factor_named(study.model, variable)
    levels = np.arange(len(factor.levels)) if factor else np.unique(values)
    names = factor.levels if factor else [AssociationWords(study).value(variable, level) for level in levels.tolist()]

    def draw(canvas: Canvas) -> None:
        rows = thinned(len(values), most)
        found = axes.effect.at_levels(levels, rows)
        order = np.argsort(-found.fit)
        places = np.argsort(order)
        canvas.logarithmic(x=axes.log_y)
        if found.interval:
            canvas.axes.hlines(places, *found.interval, color=BLUE, alpha=0.3, lw=4)
        if found.partial_residuals is not None:
            jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))
            canvas.scatter(found.partial_residuals, places[levels.searchsorted(values[rows])] + jitter)
        canvas.axes.plot(found.fit, places, "o", color=BLUE, ms=5.5, mec="white", mew=0.6, zorder=3)
        label, response = axes.labels
        canvas.finish(response, label, categories=[names[place] for place in order])

    description = study.t("plot.levels_description", response=study.response, name=study.names(variable))
    return Plot(f"effect:{variable}", study.t, draw, size, description)


def interaction_plot(study: StudyResults, key: str, variable: str, other: str, size: tuple[float, float]) -> Plot:
    t, model, axes = study.t, study.model, EffectAxes(study, variable, other)

    def draw(canvas: Canvas) -> None:
        axes.start(canvas)
        ends = two_values(model, variable)
        x = axes.grid(*axes.effect.usual_range)[::3] if ends is None else ends
        held = typical_values(model.design, model.sample, other)
        for (shown, value), (color, dashes) in zip(held.items(), cycle(_STYLES)):
            y = axes.effect.curve_given({other: value}, x)
            (line,) = canvas.axes.plot(x, y, color=color, ls=dashes, marker=None if ends is None else "o", ms=4)
            at = shown if isinstance(shown, str) else t.show(significant(shown, 3, trim=True))
            canvas.key(line, at if isinstance(shown, str) else join([study.names.brief(other), at], " = "))
        canvas.finish(*axes.labels, whole_x=axes.whole_x, x_values=ends)

    description = t("plot.interaction_description", name=study.names(variable), other=study.names(other))
    return Plot(key, t, draw, size, description)
