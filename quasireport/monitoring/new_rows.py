"""The new rows as a sample of the signed model, with an account of every row that is not in it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats
from quasireport.errors import InputError
from quasireport.formulas.helpers import FactorExpression
from quasireport.models.prediction import Predictor
from quasireport.monitoring.reference import COVERAGE, ReferencePerformance
from quasireport.options import FitOptions, checked
from quasireport.sample import Column, Sample, Table, prepare
from quasireport.sample.dependence import Dependence, read_dependence
from quasireport.sample.deriving import numeric_columns, remembered_date_order, with_numbers
from quasireport.sample.sample import Companion
from quasireport.sample.table import repetitions
from quasireport.sample.weights import read_weights, with_frequencies, with_sampling_weights
from quasireport.tables import is_code

FEWEST_ROWS = 3
# Flags that leave a row its prediction.
_NOTES = ("outside the fitted range", "interval for the mean weight", "new group")
_GAPS = ("missing value", "infinite value", "not a number", "no usable")


@dataclass(frozen=True, eq=False)
class NewRows:
    sample: Sample
    """The rows that have both an outcome and a prediction. Its `y` is not finite off the model's scale."""
    predictions: pd.DataFrame
    """Theirs, beside `actual`, by row number."""
    removed: dict[str, int]
    """The rows that each reason cost, in the words of prediction's flags. A row can have several."""
    beyond_reach: int
    """Rows that lack nothing, and that the model cannot predict all the same."""
    outside: dict[str, int]
    """By numeric predictor, the rows outside its fitted range, including those beyond reach."""
    untied: tuple[str, ...]
    """The study's columns of groups, times or weights that these rows cannot supply."""


def read_new_rows(reference: ReferencePerformance, data: Any, options: FitOptions) -> NewRows:
    predictor, training = reference.predictor, reference.training
    inherited, unweighed = _inherited_weights(reference, Table(data), options)
    order = options["date_order"] or remembered_date_order(predictor.derived, Table(data))
    prepared = prepare(data, checked(FitOptions, {**options, **inherited, "date_order": order}))
    table, actual, strays = _with_outcomes(predictor, prepared)
    table.preparation, table.frequencies = prepared.preparation, prepared.frequencies
    predictions = predictor.predict(table.frame, level=COVERAGE).set_axis(pd.Index(table.row_numbers, name="row"))
    kept = np.isin(table.row_numbers, prepared.filtered().row_numbers)
    predicted, known, name = predictions["prediction"].notna().to_numpy(), np.isfinite(actual), predictor.response.name
    removed = Counter[str]()
    sampling_name = table.preparation.sampling_weights_name
    for column in filter(None, (table.preparation.frequencies_name, sampling_name)):
        usable = np.nan_to_num(read_weights(table, column), posinf=0) > 0
        removed[f"no usable weight: {column}"] += table.count(kept & ~usable)
        kept &= usable
    flagged, beyond_reach = _unpredicted(table, predictions["flag"], kept & known & ~predicted)
    removed.update(flagged)
    stray = "unseen level" if predictor.response.outcomes else "not a number"
    gaps = {"missing value": np.isnan(actual) & ~strays, "infinite value": np.isinf(actual), stray: strays}
    for reason, rows in gaps.items():
        removed[f"{reason}: {name}"] += table.count(kept & rows)
    companions, scorable = {}, kept & known & predicted
    for role, column in predictor.companions.items():
        companions[role] = Companion(column, values := predictor.family.read_companion(role, table, column))
        # No exposure gives a prediction of zero, which no outcome can test.
        unusable = np.isnan(values) | ((values == 0) & (role in predictor.family.needed_to_predict))
        removed[f"no usable {role}: {column}"] += table.count(scorable & unusable)
        scorable &= ~unusable
    used = np.flatnonzero(scorable)
    frequencies = None
    if table.frequencies is not None:
        copies, frequencies = repetitions(table.frequencies[used])
        used = used[copies]
    if len(used) < FEWEST_ROWS:
        causes = _causes(table, +removed)
        raise InputError(
            f"Of {table.count():,} rows, {len(used)} have both an outcome and a prediction, and validation needs "
            f"{FEWEST_ROWS}. " + (f"Removed: {causes}." if causes else "Add rows.")
        )
    with np.errstate(over="ignore"):
        absurd = used[np.abs(actual - predictions["prediction"].to_numpy())[used] > 1e70]
    if len(absurd):
        raise InputError(f"The error in row {absurd[0] + 1} is too large to square. Correct or drop that row.")
    columns, weights = predictor.inputs(table)
    dependence, untied = _dependence(reference, table, used + 1, options)
    untied += unweighed
    untied += (predictor.weights_name,) if predictor.weights_name and weights is None else ()
    weights = None if weights is None else weights[used]
    labels, units = training.labels, training.units
    sample = Sample(
        table=table,
        rows=used + 1,
        response=predictor.response,
        observed=actual[used],
        y=predictor.modelled(actual[used]),
        numeric=predictor.design.numeric,
        factors=predictor.design.factors,
        columns={name: values[used] for name, values in columns.items()},
        options={name: Column(label=labels.get(name), unit=units.get(name)) for name in labels | units},
        weights_name=predictor.weights_name,
        weights=weights if weights is None or predictor.family.free_dispersion else weights / weights.mean(),
        companions={role: companion.take(used) for role, companion in companions.items()},
        dependence=dependence,
    )
    sample = with_frequencies(sample, frequencies)
    if sampling_name:
        sample = with_sampling_weights(sample, read_weights(table, sampling_name)[used])
    judged = (kept & known & predicted) | beyond_reach
    outside = {
        c.name: table.count(judged & ((columns[c.name] < c.low) | (columns[c.name] > c.high))) for c in sample.numeric
    }
    scored = predictions.iloc[used].assign(actual=actual[used])
    return NewRows(
        predictor.family.prepared(sample), scored, dict(+removed), table.count(beyond_reach), outside, untied
    )


def _unpredicted(table: Table, flags: pd.Series, rows: Bools) -> tuple[Counter[str], Bools]:
    """How many of these rows each reason cost, and those of them that lack no value."""
    removed, unreachable = Counter[str](), []
    counts = pd.Series(1 if table.frequencies is None else table.frequencies, flags.index, dtype=np.int64)
    for flag, count in counts[rows].groupby(flags).sum().items():
        reasons = [reason for reason in str(flag).split("; ") if not reason.startswith(_NOTES)]
        removed.update(dict.fromkeys(reasons, count))
        unreachable += [] if any(reason.startswith(_GAPS) for reason in reasons) else [flag]
    return removed, rows & flags.isin(unreachable).to_numpy()


def _inherited_weights(
    reference: ReferencePerformance, table: Table, options: FitOptions
) -> tuple[dict[str, str], tuple[str, ...]]:
    """The options that weigh the new rows as the study's were, and the columns for it that the new rows lack."""
    inherited, derived = {}, {column.name: column for column in reference.predictor.derived}
    wanted = {kind: name for kind, name in reference.training.weighting.items() if not options.get(kind)}
    for kind, name in wanted.items():
        if table.has(name):
            inherited[kind] = name
        elif name in derived and all(map(table.has, derived[name].expression.columns)):
            inherited[kind] = derived[name].text
    return inherited, tuple(name for kind, name in wanted.items() if kind not in inherited)


def _causes(table: Table, removed: dict[str, int]) -> str:
    filtered = [entry.describe() for entry in table.preparation.filters]
    return "; ".join([*filtered, *(f"{count:,} for '{reason}'" for reason, count in removed.items())])


def _with_outcomes(predictor: Predictor, table: Table) -> tuple[Table, Floats, Any]:
    """The table with every column that the model needs, the outcomes, and which cells hold a word for one."""
    response, companions = predictor.response, predictor.companions.values()
    if not response.derived:
        table = predictor.table(table.frame, response.name, *companions)
        if not table.has(response.name):
            raise InputError(
                f"The table has no column '{response.name}', so there are no outcomes to validate against. "
                "Add it or, for predictions alone, use predict."
            )
        values, strays = predictor.family.new_outcomes(table, response, predictor.companions)
        values = np.where(is_code(values, predictor.missing_codes), np.nan, values)
        return table, values, np.zeros(len(table), dtype=bool) if strays is None else strays
    names = Table({name: [] for name in [*table.names, *(column.name for column in predictor.derived)]})
    try:
        left = FactorExpression.parse(response.name, names)
        table = predictor.table(table.frame, *left.columns, *companions)
        # A statistic such as the mean was that of the fitted rows, and is refused here.
        numeric = numeric_columns(left, table, np.ones(len(table), dtype=bool)) if response.outcomes else left.columns
        outcomes = replace(left, fixed=True).evaluate(with_numbers(table, numeric, predictor.missing_codes))
    except InputError as error:
        raise InputError(
            f"The outcome '{response.name}' cannot be computed for the new rows: {error} "
            "If it holds a statistic, make it a column with --derive and fit again."
        ) from error
    values = outcomes.to_numpy(dtype=float, na_value=np.nan)
    if response.outcomes:
        return table, *response.outcomes.coded(Table({"outcome": values}), "outcome")
    return table, values, np.zeros(len(table), dtype=bool)


def _dependence(
    reference: ReferencePerformance, table: Table, rows: Any, options: FitOptions
) -> tuple[Dependence, tuple[str, ...]]:
    """The study's own groups and times, where the new rows have them. One quarter may well have a single time."""
    names, untied = {"groups": options["groups"], "time": options["time"]}, []
    for kind, given in names.items():
        if given is None and (name := getattr(reference.training, kind)):
            try:
                read_dependence(table, rows, *((name, None) if kind == "groups" else (None, name)))
                names[kind] = name
            except InputError:
                untied.append(name)
    return read_dependence(table, rows, names["groups"], names["time"]), tuple(untied)
