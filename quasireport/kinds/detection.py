"""Looking a table over before any model is fitted, in the light of what the analyst's options have settled."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from quasireport.kinds.censoring import LateEntryError, find_censoring, find_follow_up
from quasireport.kinds.codes import MOST_FACTOR_LEVELS, find_codes
from quasireport.kinds.columns import ColumnView, read_columns
from quasireport.kinds.dependence import find_groups, find_matched
from quasireport.kinds.kind import DataKind, KindName
from quasireport.kinds.responses import find_amount, find_ordinal, find_proportion
from quasireport.kinds.series import find_series
from quasireport.kinds.trials import find_trials
from quasireport.sample import Sample, Table

_BY_COLUMN: dict[str, KindName] = {
    "status": "censored", "trials": "trials", "random": "grouped", "groups": "grouped", "matched": "matched",
    "time": "series",
}  # fmt: skip
_BY_FAMILY: dict[str | None, KindName] = {"fractional": "proportion", "ordinal": "ordinal", "tweedie": "amount"}
_OTHER_ROLES = ("weights", "frequencies", "sampling_weights", "exposure")


class Detected(NamedTuple):
    kinds: tuple[DataKind, ...] = ()
    labels: tuple[str, ...] = ()
    """Columns of numbers that only label subjects, schools and the like."""
    places: tuple[str, ...] = ()
    """Those that label a few regions or sites, and so make a factor."""


def detect(
    table: Table,
    response: str,
    options: Mapping[str, Any],
    predictors: Collection[str] | None = None,
    factors: Collection[str] = (),
) -> Detected:
    """`predictors` are those that the analyst named, if any, and `factors` the columns that are declared categorical.

    Kinds that the options allow for come back as adopted. The table's other columns are looked at even where they are
    no predictors, since to leave a subject's number out does not make the subject's rows independent.
    """
    declared = _declared(table, options)
    taken = [kind.column for kind in declared if kind.kind != "series"] + [options.get(role) for role in _OTHER_ROLES]
    y, others = read_columns(
        table.filtered(), response, {table.find(name) for name in taken if name and table.has(name)}
    )
    if len(y.levels) < 2:
        return Detected(declared)
    settled = options.get("family") or any(not kind.of_rows for kind in declared)
    outcome = None if settled else _outcome(y, others, options, predictors)
    others = [column for column in others if not outcome or column.name != outcome.column]
    codes = find_codes(y, others)
    rows: Sequence[DataKind | None] = []
    if not (options.get("independent") or any(kind.kind in ("grouped", "matched") for kind in declared)):
        measured = not (outcome and outcome.certain) and _is_measured(y, options, declared)
        rows = [matched] if (matched := find_matched(y, codes)) else find_groups(codes, measured=measured)
    units: list[str] = []
    undated = any(kind and kind.kind in ("censored", "matched") for kind in (outcome, *rows, *declared))
    if not (undated or options.get("independent")) and (series := find_series(others)):
        # Groups allow for any correlation within them, so their dates matter only as a predictor.
        grouped = any(kind and kind.kind == "grouped" for kind in (*rows, *declared))
        idle = grouped and predictors is not None and series.column not in predictors
        rows = rows if idle or options.get("time") or options.get("covariance") == "HAC" else [*rows, series]
        # A few series over the same dates are too few for clustered errors, and so each gets a coefficient.
        few = {code.name for code in codes if code.count <= MOST_FACTOR_LEVELS and predictors is None}
        units = [kind.column for kind in rows if kind and kind.kind == "grouped" and kind.column in few]
    factors = {*factors, *units, *map(table.find, options.get("categorical", ()))}
    named = [*(predictors or ()), *(table.find(name) for name in options.get("keep", ()) if table.has(name))]
    found = [_beside(kind, table, named, factors) for kind in (outcome, *rows) if kind]
    # To deny the groups is to say that an unnamed column, which only looked like a code, is a quantity.
    groups = [] if options.get("independent") else [code for code in codes if code.is_group]
    labels = [
        code
        for code in codes
        if code.column.numeric and (code.named or code in groups or any(map(code.gathers, groups)))
    ]
    if predictors is not None:  # nothing needs to be excluded
        found = [replace(kind, accept={**kind.accept, "exclude": []}) if kind.accept else kind for kind in found]
    return Detected(
        tuple(sorted((*declared, *found), key=lambda kind: kind.of_rows)),
        tuple(code.name for code in labels if not code.is_place and code.name not in units),
        (*(code.name for code in labels if code.is_place), *units),
    )


def formula_kinds(sample: Sample, options: Mapping[str, Any]) -> tuple[DataKind, ...]:
    """A formula is taken at its word, so only what its own options and factors allow for is adopted."""
    table, response = sample.table, sample.response
    options = {**options, "random": [level.term.name for level in reversed(sample.dependence.random)]}
    if response.derived:  # such as cost / fuel, which is no column yet
        values = np.full(len(table), np.nan)
        values[sample.rows - 1] = sample.observed
        table = table.with_column(response.name, values)
    try:
        kinds = detect(table, response.name, options, sample.predictors, [f.name for f in sample.factors]).kinds
    except LateEntryError as error:
        return (error.kind,)
    # Dates that several rows share, as those of sales do, are too common a reason to fail a formula.
    return tuple(
        k for k in kinds if k.kind != "series" or k.adopted or not k.certain or table.series(str(k.column)).is_unique
    )


def with_worded_scale(table: Table, response: str, options: Any) -> Any:
    """A formula's options, with the one family that can fit a response of ordered words."""
    if options["family"] or options["event"] is not None or table.dtype(response).kind in "fiub":
        return options
    kind = find_ordinal(y := read_columns(table.filtered(), response)[0])
    return options | kind.accept if kind and not y.numeric else options


def _declared(table: Table, options: Mapping[str, Any]) -> tuple[DataKind, ...]:
    kinds: list[tuple[KindName, str | None]]
    kinds = [(_BY_FAMILY[family], None)] if (family := options.get("family")) in _BY_FAMILY else []
    for option, kind in _BY_COLUMN.items():
        names = [given] if isinstance(given := options.get(option) or (), str) else given
        kinds += [(kind, table.find(name) if table.has(name) else name) for name in names]
    return tuple(DataKind(kind, column, certain=True, adopted=True) for kind, column in dict.fromkeys(kinds))


def _outcome(
    y: ColumnView, others: Sequence[ColumnView], options: Mapping[str, Any], predictors: Collection[str] | None
) -> DataKind | None:
    if options.get("exposure"):
        return find_amount(y)
    if len(y.levels) == 2:
        excluded = {y.table.find(name) for name in options.get("exclude", ())}
        used = [column for column in others if predictors is None or column.name in predictors]
        return find_follow_up(y, [column for column in used if column.name not in excluded])
    if censored := find_censoring(y, others):
        if options.get("event") is None:
            return censored
        return replace(censored, certain=True, accept={**censored.accept, "event": []})
    return find_trials(y, others) or find_ordinal(y) or find_proportion(y) or find_amount(y)


def _is_measured(y: ColumnView, options: Mapping[str, Any], declared: Sequence[DataKind]) -> bool:
    """Whether the response will be fitted by plain least squares, as a mixed model needs."""
    if any(options.get(option) for option in (*_OTHER_ROLES, "robust", "time")) or declared:
        return False
    if options.get("family"):
        return options.get("family") == "gaussian"
    centred = y.values - y.values.mean()
    count = y.counts and y.values.min() == 0 and np.mean(centred**3) > 0.5 * centred.std() ** 3
    return y.numeric and len(y.levels) > 2 and not count


def _beside(kind: DataKind, table: Table, predictors: Collection[str], factors: Collection[str]) -> DataKind:
    """The kind, given what the analyst asked of its columns."""
    named = kind.column in predictors
    if kind.column and kind.kind == "grouped":
        as_factor = kind.column in factors or (named and table.dtype(kind.column).kind not in "fiu")
        if as_factor:  # a coefficient for each group allows for the groups
            return replace(kind, accept={}, adopted=True)
    return replace(kind, certain=kind.certain and (not named or kind.kind == "series"))
