"""What the reader sees at each model while moving along the Pareto front."""

import math
from typing import NamedTuple

from quasireport.contest import Contest
from quasireport.curves.nonlinearity import TIE
from quasireport.evidence import STEEP
from quasireport.models.model import Model
from quasireport.report.content.blocks import Cell, Fact, Table
from quasireport.report.content.mathematics import Equation
from quasireport.report.content.study import Study
from quasireport.report.language import Interval, Text, estimates, fixed, r_squared
from quasireport.report.plots.plot import Plot


class Stop(NamedTuple):
    nonlinearity: float
    position: tuple[float, float]
    title: Text
    summary: Text
    equation: Equation
    criteria: list[Fact]
    slopes: Table


class Explorer(NamedTuple):
    stops: list[Stop]
    selected: int


def explorer(study: Study, contest: Contest, plot: Plot) -> Explorer:
    t, front = study.t, contest.front_models
    stops = []
    for number, model in enumerate(front, 1):
        own = model.formula == study.model.formula
        title = t("explorer.title_own" if own else "explorer.title", number=number, total=len(front), role=study.role)
        r2, nonlinearity = r_squared(model.r2, 4), fixed(model.nonlinearity, 3)
        criteria = [Fact(t("criterion.r2"), r2), Fact(t("column.l"), nonlinearity)]
        if not math.isnan(model.aic):
            criteria += [Fact(t("criterion.aic"), fixed(model.aic, 1)), Fact(t("criterion.bic"), fixed(model.bic, 1))]
        summary = t("explorer.summary", title=title, r2=r2, nonlinearity=nonlinearity)
        position = plot.position(model.nonlinearity, model.r2)
        equation = study.typeset.equation(model)
        stops.append(Stop(model.nonlinearity, position, title, summary, equation, criteria, _slopes(study, model)))
    below = [index for index, model in enumerate(front) if model.nonlinearity <= study.model.nonlinearity + TIE]
    return Explorer(stops, max(below, default=0))


def _slopes(study: Study, model: Model) -> Table:
    t = study.t
    rows: list[list[Cell]] = []
    for name, effect in model.effects.items():
        slope = effect.pieces[0].slope
        k, *ends = estimates(slope.estimate, slope.lower, slope.upper)
        figures: list[Cell] = [t("explorer.steep"), None] if effect.nonlinearity > STEEP else [k, Interval(*ends)]
        transform = study.typeset.transform(effect.transform)
        rows.append([study.names.brief(name), transform, fixed(effect.nonlinearity, 3), *figures])
    header = [t(f"column.{key}") for key in ("predictor", "transform", "nc", "slope", "usual_interval")]
    return Table("explored", t("decision.slopes"), header, rows, sortable=False)
