"""Polynomials of rising degree: their curves over the data, and their criteria."""

from itertools import cycle

import numpy as np

from quasireport.arrays import thinned
from quasireport.comparison import CRITERIA
from quasireport.comparison.degrees import DegreeComparison
from quasireport.language import Language
from quasireport.report.layout.blocks import FigureBlock
from quasireport.report.plots.canvas import BLUE, GREEN, INK, MOST_POINTS, ORANGE, PINK, SKY, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.names import Names

_STYLES = [(INK, "--"), (BLUE, "-"), (ORANGE, "-."), (GREEN, ":"), (PINK, "-"), (SKY, "--")]


def degrees_figure(comparison: DegreeComparison, t: Language) -> FigureBlock:
    variable, first = comparison.variable, comparison.models[0]
    names, response = Names(first.sample, t), first.sample.response
    # A long run of degrees shows the line, the ones that a criterion prefers, and the highest.
    degrees = [*comparison.named]
    drawn = degrees if len(degrees) <= len(_STYLES) else sorted({1, *comparison.best.values(), degrees[-1]})

    def curves(canvas: Canvas) -> None:
        rows = thinned(len(first.sample), MOST_POINTS)
        canvas.scatter(first.sample.columns[variable][rows], first.partial_residuals(variable)[rows])
        for degree, (color, dashes) in zip(drawn, cycle(_STYLES)):
            profile = comparison.named[degree].profile(variable)
            (line,) = canvas.axes.plot(profile["x"], profile["fit"], color=color, ls=dashes, lw=1.2)
            canvas.key(line, t("degrees.degree", degree=degree))
        label = first.design.response_name if response.transformed else names.brief(response.name)
        canvas.finish(names.axis(variable), label)

    def criteria(canvas: Canvas) -> None:
        for key, marker, (color, dashes) in zip(CRITERIA, "os^", _STYLES[1:], strict=False):
            if np.isfinite(delta := comparison.weighed(key)[0]).any():
                (line,) = canvas.axes.plot(degrees, delta, marker=marker, ms=3.5, color=color, ls=dashes, lw=1)
                canvas.key(line, t(f"criterion.{key}"))
        canvas.finish(t("column.degree"), t("degrees.above_best"), whole_x=True)

    plots = [
        Plot("degrees", t, curves, (3.2, 2.4), t("degrees.curves_description", name=names(variable))),
        Plot("degree_criteria", t, criteria, (3.2, 2.4), t("degrees.criteria_description")),
    ]
    return FigureBlock(plots, t("degrees.caption"))
