"""Each predictor's fitted curve over its partial residuals, alone or beside a rival curve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.evidence import DecisiveRows
from quasireport.language import Text, significant
from quasireport.models.model import Model
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, GREEN, INK, MOST_POINTS, ORANGE, Canvas, thinned
from quasireport.report.plots.plot import Plot

_MAIN, _HALF, _THIRD = (3.7, 2.75), (3.2, 2.3), (2.3, 1.9)
_MOST_DECISIVE = 3
# The points of a gallery are shared out, so that its cost does not grow with the predictors.
_POINTS_IN_A_GALLERY = 12_000


class Rival(NamedTuple):
    label: Text
    model: Model
    color: str


def effects_figure(study: StudyResults) -> FigureBlock | None:
    t, variables = study.t, list(study.model.effects)
    if not variables:
        return None
    pairs = {found.variable: found.test.model for found in study.evidence.second_terms}
    size = _MAIN if len(variables) == 1 else _HALF if len(variables) in (2, 4) else _THIRD
    most = min(MOST_POINTS, _POINTS_IN_A_GALLERY // len(variables))
    plots = [
        _curve(
            study,
            f"effect:{v}",
            v,
            size,
            [Rival(t("plot.two_terms"), pairs[v], GREEN)] if v in pairs else [],
            most=most,
            keyed=False,
        )
        for v in variables
    ]
    caption = t.sentences(
        t("plot.effects_caption"),
        t("plot.two_terms_caption") if pairs.keys() & variables else None,
        t("plot.thinned", n=most) if len(study.sample) > most else None,
    )
    return FigureBlock(plots, caption)


def data_figure(study: StudyResults) -> FigureBlock:
    """The only predictor's curve over the data, with any fit that the reader should see beside it."""
    t, model, (variable,) = study.t, study.model, study.model.effects
    found = next(iter(_decisive(study)), None)
    rivals = [_without(study, found)] if found else []
    rows: Sequence[int] = found.rows if found else ()
    if model.robust:
        rivals.append(Rival(t("column.least_squares"), model.least_squares, GREEN))
        rows = rows or model.sample.rows[model.robust.down_weighted][:10].tolist()
    caption = t.sentences(
        t("plot.data_caption"),
        t("plot.marked_rows") if rows else None,
        t("plot.thinned", n=MOST_POINTS) if len(study.sample) > MOST_POINTS else None,
    )
    return FigureBlock([_curve(study, f"effect:{variable}", variable, _MAIN, rivals, rows)], caption)


def decisive_figure(study: StudyResults) -> FigureBlock | None:
    found = _decisive(study)[:_MOST_DECISIVE]
    plots = []
    for number, entry in enumerate(found, 1):
        variable = next(name for name in entry.variables if name in study.model.effects)
        size = _MAIN if len(found) == 1 else _HALF
        plots.append(_curve(study, f"without_rows:{number}", variable, size, [_without(study, entry)], entry.rows))
    return FigureBlock(plots, study.t("plot.decisive_caption")) if plots else None


def _decisive(study: StudyResults) -> list[DecisiveRows]:
    influence = study.influence
    return [d for d in influence.decisive if study.model.effects.keys() & d.variables] if influence else []


def _without(study: StudyResults, found: DecisiveRows) -> Rival:
    return Rival(study.t("plot.without", **study.rows(found.rows, 2)), found.without, ORANGE)


def _curve(
    study: StudyResults,
    key: str,
    variable: str,
    size: tuple[float, float],
    rivals: Sequence[Rival] = (),
    rows: Sequence[int] = (),
    *,
    most: int = MOST_POINTS,
    keyed: bool = True,
) -> Plot:
    t, model, effect = study.t, study.model, study.model.effects[variable]
    values = model.sample.columns[variable]
    # Closer together at the low end, where roots and logarithms bend most.
    x = effect.low + (effect.high - effect.low) * np.linspace(0, 1, 61) ** 1.5
    profile = {name: column.to_numpy() for name, column in model.profile(variable, x).items()}

    def partial(positions: np.ndarray) -> tuple[Floats, Floats]:
        residuals = model.sample.y[positions] - model.fitted[positions]
        return values[positions], profile["fit"][0] + effect.rise(values[positions]) + residuals

    def draw(canvas: Canvas) -> None:
        axes = canvas.axes
        axes.margins(0.04, 0.08)
        canvas.scatter(*partial(thinned(len(values), most)))
        (line,) = axes.plot(x, profile["fit"], color=BLUE, zorder=3)
        keys = [(line, study.role)]
        if effect.nonlinearity > 0 and not effect.turning_points and not rows:
            (chord,) = axes.plot(x[[0, -1]], profile["chord"][[0, -1]], color=INK, lw=0.8, ls=(0, (4, 3)), zorder=2)
            keys.append((chord, t("plot.chord")))
        # The band and a rival's extrapolation may leave the plot, but must not flatten the data.
        bottom, top = axes.get_ylim()
        for rival in rivals:
            curve = rival.model.profile(variable, x)["fit"].to_numpy()
            keys.append((axes.plot(x, curve, color=rival.color, ls=(0, (5, 1.2, 1, 1.2)), zorder=3)[0], rival.label))
            reach, margin = 0.6 * (top - bottom), 0.05 * (top - bottom)
            bottom = max(min(bottom, curve.min() - margin), bottom - reach)
            top = min(max(top, curve.max() + margin), top + reach)
        axes.fill_between(x, profile["lower"], profile["upper"], color=BLUE, alpha=0.15, lw=0, zorder=2)
        axes.set_ylim(bottom, top)
        if len(rows):
            canvas.name_rows(*partial(model.sample.rows.searchsorted(rows)), rows)
        for artist, label in keys if keyed else ():
            canvas.key(artist, label)
        canvas.finish(study.names.with_unit(variable, study.names.entry(variable)), study.response_axis)

    description = t(
        "plot.curve_description",
        response=study.response,
        name=study.names(variable),
        low=study.at(variable, effect.low),
        high=study.at(variable, effect.high),
        first=significant(profile["fit"][0]),
        last=significant(profile["fit"][-1]),
    )
    return Plot(key, t, draw, size, description)
