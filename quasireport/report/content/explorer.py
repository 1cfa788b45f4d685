"""What the reader sees at each model of the Pareto front, and at the model under review."""

import math

from quasireport.language import Text, fixed, r_squared, with_interval
from quasireport.models.model import Model
from quasireport.report.content.blocks import Block, Cell, Explorer, Fact, Stop, TableBlock
from quasireport.report.content.model_tables import slopes_table
from quasireport.report.content.study import StudyResults

# With more coefficients than this along the front, listing them all would be most of the document.
_MOST_COEFFICIENTS = 1_500


def explorer(study: StudyResults) -> Explorer | None:
    t, front = study.t, study.front.models
    brief = len(front) * len(front[0].design.coefficients) > _MOST_COEFFICIENTS
    stops, start = [], None
    for index, model in enumerate(front):
        place = {"number": index + 1, "total": len(front), "role": study.role}
        if model.formula == study.model.formula:
            # Its stop lies where the star is drawn.
            stops.append(_stop(study, study.model, study.contestant, t("explorer.title_own", **place), True))
            start = index
        else:
            since = front[index - 1] if brief and index else None
            stops.append(_stop(study, model, model, t("explorer.title", **place), True, since))
    if start is None:
        own = _stop(study, study.model, study.contestant, t("explorer.title_off_front", role=study.role), False)
        stops.insert(start := sum(stop.nonlinearity <= own.nonlinearity for stop in stops), own)
    return Explorer(stops, start) if len(stops) > 1 and math.isfinite(stops[start].nonlinearity) else None


def _stop(
    study: StudyResults, model: Model, plotted: Model, title: Text, on_front: bool, since: Model | None = None
) -> Stop:
    """With `since`, only the predictors whose transforms differ from that model's."""
    t = study.t
    r2, nonlinearity = r_squared(plotted.centred_r2, 4), fixed(plotted.nonlinearity, 3)
    criteria = [Fact(study.r2_label, r2), Fact(t("column.l"), nonlinearity)]
    if not math.isnan(model.aic):
        criteria += [Fact(t("criterion.aic"), fixed(model.aic, 1)), Fact(t("criterion.bic"), fixed(model.bic, 1))]
    names = [n for n, e in model.effects.items() if since is None or e.transform != since.effects[n].transform]
    tables = [slopes_table(study, model, names), None if since else _levels(study, model)]
    notes = [t("explorer.changes_only") if since else None, t("explorer.intervals")]
    blocks = [] if since else [Block("equation", (study.typeset.equation(model), None))]
    blocks += [Block("headline", (criteria,)), *(Block("table", (table, False)) for table in tables if table)]
    blocks += [Block("small_print", (note,)) for note in notes if note]
    summary = t("explorer.summary", title=title, r2=r2, nonlinearity=nonlinearity)
    return Stop(plotted.nonlinearity, plotted.centred_r2, on_front, title, summary, blocks)


def _levels(study: StudyResults, model: Model) -> TableBlock:
    t = study.t
    rows: list[list[Cell]] = []
    for factor in model.design.factors:
        for coefficient, found in zip(model.design.coefficients, model.estimates, strict=True):
            if coefficient.factor == factor.name:
                difference = with_interval(found.estimate, found.lower, found.upper)
                rows.append([study.typeset.coefficient(coefficient), factor.levels[0], *difference])
    header = [t("explorer.level"), t("explorer.reference"), t("column.level_difference"), t("column.usual_interval")]
    return TableBlock("explored-levels", t("explorer.level"), header, rows, sortable=False)
