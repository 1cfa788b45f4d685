"""Each predictor's fit over its partial residuals, alone or beside a rival curve."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quasireport.evidence import DecisiveRows
from quasireport.language import Text, significant
from quasireport.models.effects import typical_values
from quasireport.models.margins import partners_of
from quasireport.models.model import Model
from quasireport.models.partial_effects import factor_named, two_values
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.content.figures.axes import EffectAxes
from quasireport.report.content.figures.levels import MOST_LEVELS, MOST_LINES, interaction_plot, levels_plot
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, GREEN, GREY, INK, MOST_POINTS, ORANGE, Canvas, thinned
from quasireport.report.plots.plot import Plot

_SIZES = {1: (4.0, 2.3), 2: (3.2, 1.95), 4: (3.2, 1.95)}
_THIRD = (2.3, 1.85)
_IN_A_ROW = 3
# With those of the first page. No reviewer reads more, and each takes time to draw.
_MOST_PLOTS = 12
# The points of a gallery are shared out, so that its cost does not grow with the predictors.
_POINTS_IN_A_GALLERY = 12_000


class RivalCurve(NamedTuple):
    label: Text
    model: Model
    color: str


def leading_figure(study: StudyResults) -> FigureBlock | None:
    """The largest effects. The only curve of a model is drawn with any fit that the reader should see beside it."""
    t, model, variables = study.t, study.model, _drawable(study)[:_IN_A_ROW]
    if not _has_one_curve(study):
        return _gallery(study, variables, in_row=True)
    found = next(iter(_decisive(study)), None)
    rivals = [_without(study, found)] if found else []
    rows: Sequence[int] = found.rows if found else study.named_rows
    if model.robust:
        rivals.append(RivalCurve(t("column.least_squares"), model.least_squares, GREEN))
    rivals += _with_two_terms(study, variables[0])
    caption = t.sentences(
        t("plot.data_caption"),
        *_remarks(study, variables, MOST_POINTS, chords=not rows),
        t("plot.marked_rows") if rows else None,
    )
    plot = _curve(study, f"effect:{variables[0]}", variables[0], _SIZES[1], rivals, rows, keyed=bool(rivals))
    return FigureBlock([plot], caption)


def effects_figure(study: StudyResults) -> FigureBlock | None:
    """Those that the first page does not draw. Two levels need no picture."""
    told = {entry.variable for entry in study.evidence.associations if len(entry.levels) == 1}
    told |= {name for name in study.model.effects if not _is_curve(study, name)}
    leading = _IN_A_ROW * ("decision" in study.options.sections)
    rest = [name for name in _drawable(study)[leading:] if name not in told]
    figure = _gallery(study, rest[: _MOST_PLOTS - leading], in_row=False)
    if figure and len(figure.plots) < len(rest):
        return replace(figure, caption=study.t.sentences(figure.caption, study.t("plot.largest_only")))
    return figure


def interactions_figure(study: StudyResults) -> FigureBlock | None:
    """Each pair once, along its numeric predictor of the larger effect, or the one with more than two values."""
    model, pairs = study.model, dict[frozenset[str], tuple[str, str]]()
    numeric = [entry.variable for entry in study.evidence.associations if entry.variable in model.effects]
    for variable in sorted(numeric, key=lambda name: not _is_curve(study, name)):
        for other in _drawable_partners(model, variable):
            pairs.setdefault(frozenset((variable, other)), (variable, other))
    size = _THIRD if len(pairs) > 2 else _SIZES[2]
    plots = [interaction_plot(study, f"interaction:{a}:{b}", a, b, size) for a, b in pairs.values()]
    return FigureBlock(plots, study.t("plot.interactions_caption")) if plots else None


def decisive_figure(study: StudyResults) -> FigureBlock | None:
    shown = _has_one_curve(study) and "decision" in study.options.sections
    found, plots = _decisive(study)[shown:][:_IN_A_ROW], []
    for number, entry in enumerate(found, 1):
        variable = next(name for name in entry.variables if _is_curve(study, name))
        size = _SIZES.get(len(found), _THIRD)
        plots.append(_curve(study, f"without_rows:{number}", variable, size, [_without(study, entry)], entry.rows))
    return FigureBlock(plots, study.t("plot.decisive_caption")) if plots else None


def _has_one_curve(study: StudyResults) -> bool:
    found = study.evidence.associations
    return len(found) == 1 and _is_curve(study, found[0].variable)


def _is_curve(study: StudyResults, variable: str) -> bool:
    return variable in study.model.effects and two_values(study.model, variable) is None


def _drawable_partners(model: Model, variable: str) -> list[str]:
    return [
        other
        for other in partners_of(model, variable)
        if len(typical_values(model.design, model.sample, other)) <= MOST_LINES
    ]


def _drawable(study: StudyResults) -> list[str]:
    """By rank. A formula's predictor that has no curve of its own is drawn by a partner's levels."""
    model = study.model
    return [
        entry.variable
        for entry in study.evidence.associations
        if entry.variable in model.effects
        or 0 < len(entry.levels) < MOST_LEVELS
        or (entry.rates and _drawable_partners(model, entry.variable))
    ]


def _gallery(study: StudyResults, variables: Sequence[str], *, in_row: bool) -> FigureBlock | None:
    if not variables:
        return None
    t, model, plots = study.t, study.model, []
    size = _SIZES.get(len(variables), _THIRD)
    most = min(MOST_POINTS, _POINTS_IN_A_GALLERY // min(len(_drawable(study)), _MOST_PLOTS))
    for name in variables:
        if _is_curve(study, name):
            rivals = _with_two_terms(study, name)
            plots.append(_curve(study, f"effect:{name}", name, size, rivals, most=most, keyed=False))
        elif name in model.effects or factor_named(model, name):
            plots.append(levels_plot(study, name, size, most))
        else:
            plots.append(interaction_plot(study, f"effect:{name}", name, _drawable_partners(model, name)[0], size))
    caption = t.sentences(
        t("plot.effects_caption"),
        t("plot.band_caption") if model.fit.solution or any(_is_curve(study, name) for name in variables) else None,
        t("plot.two_terms_caption") if any(_with_two_terms(study, name) for name in variables) else None,
        *_remarks(study, variables, most),
    )
    return FigureBlock(plots, caption, in_row=in_row)


def _remarks(study: StudyResults, variables: Sequence[str], most: int, *, chords: bool = True) -> list[Text | None]:
    t, axes = study.t, [EffectAxes(study, name) for name in variables]
    return [
        t("plot.chord_caption") if chords and any(_has_chord(study, name) for name in variables) else None,
        t("plot.log_caption") if any(each.log_x or each.log_y for each in axes) else None,
        t("plot.thinned", n=most) if len(study.sample) > most and not study.model.link else None,
    ]


def _has_chord(study: StudyResults, variable: str) -> bool:
    """Only on plain axes is it straight."""
    effect, plain = (
        study.model.effects.get(variable),
        not (study.sample.response.transformed or study.model.link),
    )
    bent = effect and effect.single and effect.nonlinearity and _is_curve(study, variable)
    return bool(plain and bent and not EffectAxes(study, variable).log_x)


def _with_two_terms(study: StudyResults, variable: str) -> list[RivalCurve]:
    found = (second for second in study.evidence.second_terms if second.variable == variable)
    return [
        RivalCurve(study.t("plot.two_terms"), second.test.model, GREEN) for second in found if second.grade == "strong"
    ]


def _decisive(study: StudyResults) -> list[DecisiveRows]:
    influence = study.influence
    return [d for d in influence.decisive if any(_is_curve(study, v) for v in d.variables)] if influence else []


def _without(study: StudyResults, found: DecisiveRows) -> RivalCurve:
    return RivalCurve(study.t("plot.without", **study.rows(found.rows, 2)), found.without, ORANGE)


def _curve(
    study: StudyResults,
    key: str,
    variable: str,
    size: tuple[float, float],
    rivals: Sequence[RivalCurve] = (),
    rows: Sequence[int] = (),
    *,
    most: int = MOST_POINTS,
    keyed: bool = True,
) -> Plot:
    t, model, axes = study.t, study.model, EffectAxes(study, variable)
    values, effect = model.sample.columns[variable], axes.effect
    drawn, named = thinned(len(values), most), model.sample.rows.searchsorted(rows)
    # As far as the points that are drawn, or a few far rows that are not would squeeze all the others.
    reach = np.concatenate([values[drawn], values[named], model.sample.middle(variable)])
    x = axes.grid(reach.min(), reach.max())

    def draw(canvas: Canvas) -> None:
        curve, marked = effect.curve(x), np.array([values[named], effect.partial_residuals(named)])
        axes.start(canvas)
        if model.fit.solution:
            canvas.axes.plot(*effect.grouped(), "o", color=GREY, ms=4, zorder=2)
        else:
            canvas.scatter(values[drawn], effect.partial_residuals(drawn))
        keys = [(canvas.axes.plot(x, curve["fit"], color=BLUE, zorder=3)[0], study.role)]
        if _has_chord(study, variable) and not rows:
            canvas.axes.plot(x, curve["chord"], color=INK, lw=0.8, ls=(0, (4, 3)), zorder=2)
        canvas.axes.update_datalim(marked.T)
        others = [effect.curve_of(rival.model, x) for rival in rivals]
        # A few groups of rows span less than the band does, where single rows span more.
        canvas.hold_height([*others, curve["lower"], curve["upper"]] if model.fit.solution else others)
        for rival, y in zip(rivals, others, strict=True):
            keys.append((canvas.axes.plot(x, y, color=rival.color, ls=(0, (5, 1.2, 1, 1.2)), zorder=3)[0], rival.label))
        canvas.axes.fill_between(x, curve["lower"], curve["upper"], color=BLUE, alpha=0.15, lw=0, zorder=2)
        canvas.name_rows(marked[0], marked[1], [study.row_names(row) or str(row) for row in rows])
        for artist, label in keys if keyed else ():
            canvas.key(artist, label)
        canvas.finish(*axes.labels, whole_x=axes.whole_x)

    first, last = map(significant, effect.curve_of(model, x[[0, -1]]))
    low, high = (study.at(variable, end) for end in x[[0, -1]])
    names = {"response": axes.labels[1], "name": study.names(variable)}
    return Plot(key, t, draw, size, t("plot.curve_description", low=low, high=high, first=first, last=last, **names))
