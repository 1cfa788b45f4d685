"""The one way to show a table of models: columns of their figures, among any others that a section adds."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from quasireport.comparison import CRITERIA, Comparison
from quasireport.language import Number, Text, fixed, r_squared, significant
from quasireport.report.content.blocks import Cell, TableBlock
from quasireport.report.content.study import StudyResults

Column = tuple[Text, Sequence[Cell]]
"""A header, and a cell for each model."""

_FORMATS: dict[str, Callable[[float], Number]] = {
    **dict.fromkeys(("r2", "adj_r2"), partial(r_squared, decimals=4)),
    **dict.fromkeys(("nonlinearity", "arc_nonlinearity", "weight"), partial(fixed, decimals=3)),
    "loo_error": partial(significant, digits=4),
}
_HEADERS = {"nonlinearity": "column.l", "loo_error": "column.loo"}
_ON_ANY_SCALE = ("nonlinearity", "arc_nonlinearity", "aic_original")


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
