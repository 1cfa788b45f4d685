"""What the reader sees at each model of the Pareto front, and at the model under review."""

import math
from collections.abc import Iterable

from quasireport.evidence import STEEP
from quasireport.language import Interval, Text, estimates, fixed, join, r_squared
from quasireport.models.model import Model
from quasireport.report.content.blocks import (
    Block,
    Cell,
    EquationBlock,
    Explorer,
    Fact,
    Headline,
    SmallPrint,
    Stop,
    TableBlock,
)
from quasireport.report.content.study import StudyResults

# With more coefficients than this along the front, listing them all would be most of the document.
_MOST_COEFFICIENTS = 1_500


def explorer(study: StudyResults) -> Explorer | None:
    t, front = study.t, study.front.models
    stops, own = [], None
    brief = len(front) * len(front[0].design.coefficients) > _MOST_COEFFICIENTS
    for number, model in enumerate(front, 1):
        if model.formula == study.model.formula:
            own = _own_stop(study, t("explorer.title_own", number=number, total=len(front), role=study.role), True)
            stops.append(own)
        else:
            title = t("explorer.title", number=number, total=len(front))
            stops.append(_stop(study, model, model, title, True, front[number - 2] if brief and number > 1 else None))
    if own is None:
        own = _own_stop(study, t("explorer.title_off_front", role=study.role), False)
        stops.insert(sum(stop.nonlinearity <= own.nonlinearity for stop in stops), own)
    start = next(index for index, stop in enumerate(stops) if stop is own)
    return Explorer(stops, start) if len(stops) > 1 and math.isfinite(own.nonlinearity) else None


def _own_stop(study: StudyResults, title: Text, on_front: bool) -> Stop:
    """It lies where the star is drawn."""
    return _stop(study, study.model, study.contestant, title, on_front)


def _stop(
    study: StudyResults, model: Model, plotted: Model, title: Text, on_front: bool, since: Model | None = None
) -> Stop:
    """With `since`, only the predictors whose transforms differ from that model's."""
    t = study.t
    r2, nonlinearity = r_squared(plotted.centred_r2, 4), fixed(plotted.nonlinearity, 3)
    criteria = [Fact(study.r2_label, r2), Fact(t("column.l"), nonlinearity)]
    if not math.isnan(model.aic):
        criteria += [Fact(t("criterion.aic"), fixed(model.aic, 1)), Fact(t("criterion.bic"), fixed(model.bic, 1))]
    blocks: list[Block]
    if since is None:
        tables = _slopes(study, model, model.effects), _levels(study, model)
        blocks = [EquationBlock(study.typeset.equation(model)), Headline(criteria), *filter(None, tables)]
    else:
        changed = [name for name, effect in model.effects.items() if effect.transform != since.effects[name].transform]
        blocks = [Headline(criteria), _slopes(study, model, changed), SmallPrint(t("explorer.changes_only"))]
    blocks.append(SmallPrint(t("explorer.intervals")))
    summary = t("explorer.summary", title=title, r2=r2, nonlinearity=nonlinearity)
    return Stop(plotted.nonlinearity, plotted.centred_r2, on_front, title, summary, blocks)


def _slopes(study: StudyResults, model: Model, names: Iterable[str]) -> TableBlock:
    t = study.t
    rows: list[list[Cell]] = []
    for name in names:
        effect = model.effects[name]
        for piece in effect.pieces:
            k, *ends = estimates(piece.slope.estimate, piece.slope.lower, piece.slope.upper)
            figures: list[Cell] = [t("explorer.steep"), None] if effect.nonlinearity > STEEP else [k, Interval(*ends)]
            part = t.show(study.span(piece.low, piece.high)) if len(effect.pieces) > 1 else ""
            transform = study.typeset.transform(effect.transform)
            rows.append(
                [join([study.names.brief(name), part], ", "), transform, fixed(effect.nonlinearity, 3), *figures]
            )
    header = [t(f"column.{key}") for key in ("predictor", "transform", "nc", "slope", "usual_interval")]
    return TableBlock("explored", t("effects.slopes"), header, rows, sortable=False, captioned=False)


def _levels(study: StudyResults, model: Model) -> TableBlock:
    t = study.t
    rows: list[list[Cell]] = []
    for factor in model.design.factors:
        for coefficient, found in zip(model.design.coefficients, model.estimates, strict=True):
            if coefficient.factor == factor.name:
                difference, *ends = estimates(found.estimate, found.lower, found.upper)
                rows.append([study.typeset.coefficient(coefficient), factor.levels[0], difference, Interval(*ends)])
    header = [t("explorer.level"), t("explorer.reference"), t("explorer.difference"), t("column.usual_interval")]
    return TableBlock("explored-levels", t("explorer.level"), header, rows, sortable=False, captioned=False)
