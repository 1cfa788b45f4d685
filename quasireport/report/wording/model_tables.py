"""The tables of models that the document and the terminal share, and the columns of figures that make them."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from quasireport.comparison import CRITERIA, Comparison
from quasireport.comparison.degrees import DegreeComparison
from quasireport.evidence.thresholds import STEEP
from quasireport.language import Number, Text, fixed, join, r_squared, significant, span, with_interval
from quasireport.models.model import Model
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.wording.study import StudyResults

Column = tuple[Text, Sequence[Cell]]
"""A header, and a cell for each model."""

_FORMATS: dict[str, Callable[[float], Number]] = {
    **dict.fromkeys(("r2", "adj_r2"), partial(r_squared, decimals=4)),
    **dict.fromkeys(("nonlinearity", "weight"), partial(fixed, decimals=3)),
    "loo_error": partial(significant, digits=4),
}
_HEADERS = {"nonlinearity": "column.l", "loo_error": "column.loo"}
_ON_ANY_SCALE = ("nonlinearity", "aic_original")


def column(header: Text, figure: str, values: Iterable[float]) -> Column:
    return header, [*map(_FORMATS.get(figure, partial(fixed, decimals=1)), values)]


def figure_columns(study: StudyResults, comparison: Comparison, *figures: str) -> dict[str, Column]:
    """Those that some model has. A figure on another scale than that of the model under review is a dash."""
    same = np.array([model.sample.response == study.model.sample.response for model in comparison.models])
    columns = {}
    for figure in figures:
        values = np.where(same | (figure in _ON_ANY_SCALE), comparison.own(figure), np.nan)
        header = study.r2_label if figure == "r2" else study.t(_HEADERS.get(figure, f"criterion.{figure}"))
        if not np.isnan(values).all():
            columns[figure] = column(header, figure, values)
    return columns


def weight_columns(study: StudyResults, comparison: Comparison, criterion: str | None = None) -> list[Column]:
    """Δ and the Akaike weight. There are none beside a perfect fit, which has no AIC to weigh."""
    criterion = criterion or comparison.criterion
    delta, weight = comparison.weighed(criterion)
    if np.isnan(delta).all() or any(model.fit.perfect for model in comparison.models):
        return []
    header = study.t("column.delta", criterion=comparison.label(study.t, criterion if criterion in CRITERIA else "aic"))
    return [column(header, "delta", delta), column(study.t("column.weight"), "weight", weight)]


def models_table(key: str, title: Text, columns: Sequence[Column], note: Text | None, marked: int | None) -> TableBlock:
    header, cells = zip(*columns, strict=True)
    return TableBlock(key, title, header, [*zip(*cells, strict=True)], note, marked)


def degrees_table(study: StudyResults, found: DegreeComparison, *, marked: bool) -> TableBlock:
    """The row that is `marked` is that of the model under review, if it is among them."""
    t, degree = study.t, len(study.model.design.coefficients) - 1
    figures = figure_columns(study, found, "r2", *CRITERIA, "loo_error", "nonlinearity")
    best = [t("degrees.by", criterion=study.criterion(key), degree=d) for key, d in found.best.items()]
    note = t.sentences(t("degrees.best", choices=t.list(best)) if best else None, t("degrees.note"))
    same = marked and degree in found.named and math.isclose(found.named[degree].r2, study.model.r2)
    columns = [(t("column.degree"), [*found.named]), *figures.values()]
    return models_table("degrees", t("degrees.title"), columns, note, degree - 1 if same else None)


def slopes_table(study: StudyResults, model: Model) -> TableBlock:
    """k for each numeric predictor, or for each monotone piece of its curve."""
    t = study.t
    rows: list[list[Cell]] = []
    for name, effect in model.effects.items():
        for piece in effect.pieces:
            slope = with_interval(piece.slope.estimate, piece.slope.lower, piece.slope.upper)
            part = t.show(span(piece.low, piece.high)) if len(effect.pieces) > 1 else ""
            transform = study.typeset.transform(effect.transform)
            rows.append([join([study.names.brief(name), part], ", "), transform, fixed(piece.nonlinearity, 3), *slope])
    header = [t(f"column.{key}") for key in ("predictor", "transform", "nc", "slope", "usual_interval")]
    steep = any(piece.nonlinearity > STEEP for effect in model.effects.values() for piece in effect.pieces)
    note = t("explorer.steep") if steep else None
    return TableBlock("explored", t("effects.slopes"), header, rows, note, sortable=False)
