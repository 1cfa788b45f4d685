"""Choosing the sample: first the columns, then the rows that are complete in all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.curves.catalogues import parse_catalogue
from quasireport.curves.transforms import IDENTITY, Power
from quasireport.errors import InputError, quoted, unknown
from quasireport.limits import MAX_FACTOR_LEVELS, MAX_PREDICTORS
from quasireport.sample.options import Column, ColumnsLike, parse_column
from quasireport.sample.outcomes import find_outcomes, listed_rows, single_outcome
from quasireport.sample.preparing import weights_column
from quasireport.sample.redundancy import refuse_redundant, without_redundant
from quasireport.sample.roles import Read, missing_code, numbers_the_rows, read_numbers, read_predictor
from quasireport.sample.sample import (
    Factor,
    LeftOut,
    LeftOutReason,
    Numeric,
    RemovedRows,
    Response,
    Sample,
)
from quasireport.sample.table import Levels, Table, level_name
from quasireport.tables import reading_of


@dataclass(frozen=True, kw_only=True)
class SampleRequest:
    response: str
    predictors: Sequence[str] | None = None
    """None means every usable column."""
    categorical: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    """Columns that are wanted, whatever they look like, and that others give way to."""
    weights: str | None = None
    columns: ColumnsLike = field(default_factory=dict)
    response_transform: str | None = None
    family: str | None = "gaussian"
    """None takes a response with two values for a yes/no one."""
    event: object = None
    exposure: str | None = None
    also_complete: Sequence[str] = ()
    """Other columns that each row must have, so that models that use them share the rows."""
    within: Ints | None = None
    """The numbers of the only rows that may be used."""
    additive: bool = True
    """Whether each predictor enters by itself, so that one which others determine is redundant. Not so in a formula."""


def build_sample(table: Table, request: SampleRequest) -> Sample:
    """Rows that the analyst filtered out have no say in anything, not even in the role of a column."""
    if len(table) == 0:
        raise InputError("The table has no rows. Check the file, or the filter that made it.")
    filtered = table.filtered()
    if filtered is table:
        return _build(table, request)
    causes = "; ".join(entry.describe() for entry in table.preparation.filters)
    account = f"Of {len(table):,} rows, the filters leave {len(filtered):,}. They remove {causes}."
    if len(filtered) < 3:
        raise InputError(f"There are too few rows. {account} Loosen them.")
    try:
        sample = _build(filtered, request)
    except InputError as error:
        raise InputError(f"{error} {account}") from error
    return replace(sample, table=table, rows=filtered.row_numbers[sample.rows - 1])


def _build(table: Table, request: SampleRequest) -> Sample:
    options = {table.find(name): parse_column(name, column) for name, column in request.columns.items()}
    response = _response(table.find(request.response), request.response_transform, options)
    weights_name = None if request.weights is None else weights_column(table, request.weights)
    if weights_name == response.name:
        raise InputError(f"'{weights_name}' cannot be both the response and the weights. Choose other weights.")
    response, observed = _read_response(table, response, request)
    weights = None if weights_name is None else _weights(table, weights_name)

    required = [Read(response.name, observed)] + ([Read(weights_name, weights)] if weights_name else [])
    exposure_name = None if request.exposure is None else table.find(request.exposure)
    if exposure_name in (response.name, weights_name or response.name):
        raise InputError(f"'{exposure_name}' cannot be the exposure too. Choose another column.")
    exposure = None if exposure_name is None else _exposure(table, exposure_name, observed)
    required += [Read(exposure_name, exposure)] if exposure_name else []
    predictors, left_out = _predictors(
        table, request, options, [read.name for read in required], yes_no=bool(response.outcomes)
    )
    known = {read.name for read in required + predictors}
    for name in dict.fromkeys(request.also_complete):
        if name not in known:
            extra = read_predictor(table, name, categorical=False, chosen=True)
            assert isinstance(extra, Read)
            required.append(extra)
    usable = _complete(required)
    if weights is not None:
        usable &= weights != 0
    if request.within is not None:
        usable &= np.isin(table.row_numbers, request.within)
    if request.predictors is None:
        predictors = _without_costly(predictors, usable, left_out)
    positions = np.flatnonzero(_complete(predictors) & usable)
    removed = () if len(positions) == len(table) else _removals(table, required + predictors, weights_name)
    if len(positions) < 2:
        causes = f" ({'; '.join(entry.describe() for entry in removed)})" if removed else ""
        raise InputError(
            f"There are too few rows: {len(positions)} of {len(table):,} are complete{causes}. "
            "Add rows, or leave out the columns with gaps."
        )

    observed = observed[positions]
    if response.outcomes and observed.min() == observed.max():
        raise single_outcome(response.name, response.outcomes[int(observed[0])], len(observed))
    sample = Sample(
        table=table,
        rows=positions + 1,
        response=response,
        observed=observed,
        y=_modelled(response, observed, table.row_numbers[positions]),
        numeric=(),
        factors=(),
        columns={},
        options=options,
        weights_name=weights_name,
        weights=None if weights is None else weights[positions],
        exposure_name=exposure_name,
        exposure=None if exposure is None else exposure[positions],
        removed=removed,
    )
    chosen = request.predictors is not None
    sample = _with_predictors(sample, predictors, left_out, chosen=chosen)
    if request.additive:
        sample = refuse_redundant(sample) if chosen else without_redundant(sample, set(map(table.find, request.keep)))
    order = {name: position for position, name in enumerate(table.names)}
    return replace(sample, left_out=tuple(sorted(sample.left_out, key=lambda entry: order[entry.column])))


def _response(name: str, transform: str | None, options: dict[str, Column]) -> Response:
    column = options.get(name, Column())
    request = transform if transform is not None else column.transform
    if request is None:
        return Response(name)
    power, *others = parse_catalogue(request).transforms
    if others or not isinstance(power, Power):
        raise InputError(f"The response '{name}' can take one power or 'ln', such as 'sqrt' or 'x^-1'.")
    return Response(name, power, float(column.shift) if power != IDENTITY else 0.0)


def _read_response(table: Table, response: Response, request: SampleRequest) -> tuple[Response, Floats]:
    name, family = response.name, request.family
    possible = family == "binomial" or (family is None and not response.transformed and request.exposure is None)
    if possible and (outcomes := find_outcomes(table, name, request.event, required=family is not None)):
        return replace(response, outcomes=outcomes), outcomes.coded(table, name)[0]
    return response, read_numbers(table, name, "response")


def _exposure(table: Table, name: str, counts: Floats) -> Floats:
    """A row with no exposure and no count says nothing, and is removed as if its exposure were missing."""
    exposure = read_numbers(table, name, "exposure")
    if (bad := (exposure < 0) | ((exposure == 0) & (counts > 0))).any():
        raise InputError(
            f"The exposure '{name}' must be above zero, and is {exposure[bad][0]:g} "
            f"({listed_rows(table.row_numbers[bad])}). Correct it, or remove those rows."
        )
    return np.where(exposure == 0, np.nan, exposure)


def _modelled(response: Response, observed: Floats, rows: Ints) -> Floats:
    if _is_constant(float(observed.min()), float(observed.max())):
        raise InputError(
            f"The response '{response.name}' is constant ({observed[0]:g} in every row used), "
            "so there is nothing to explain. Choose a response that varies."
        )
    y = observed
    if response.transformed:
        moved = observed + response.shift
        outside = moved < 0 if response.transform.power > 0 else moved <= 0
        if outside.any():
            first = int(outside.argmax())
            raise InputError(
                f"The transform '{response.transform.name}' cannot take the response '{response.name}': row "
                f"{rows[first]} has {observed[first]:g}. Give the column a shift, or drop the transform."
            )
        with np.errstate(over="ignore"):
            y = response.transform(moved)
    if not 1e-70 < np.ptp(y) < 1e70:
        raise InputError(f"The response '{response.name}' is too large or small to square. Change its unit.")
    return y


def _is_constant(low: float, high: float) -> bool:
    """Values that differ only by rounding, such as 0.3 and 0.1 + 0.2, are one value."""
    return high - low <= 1e-15 * max(abs(low), abs(high))


def _weights(table: Table, name: str) -> Floats:
    weights = read_numbers(table, name, "weights column")
    if (weights < 0).any():
        row = table.row_numbers[(weights < 0).argmax()]
        raise InputError(f"The weight '{name}' is negative in row {row}. Weights must be zero or more.")
    return weights


def _predictors(
    table: Table, request: SampleRequest, options: dict[str, Column], taken: list[str], *, yes_no: bool
) -> tuple[list[Read], list[LeftOut]]:
    categorical = {table.find(name) for name in request.categorical}
    categorical |= {name for name, column in options.items() if column.reference is not None}
    excluded = {table.find(name) for name in request.exclude}
    if request.predictors is None:
        names = [name for name in table.names if name not in taken]
        # To say how a column is transformed is to ask for it.
        asked = categorical | {name for name, column in options.items() if column.transform or column.transforms}
        asked |= set(map(table.find, request.keep))
        related = table.preparation.sharing_values_with(taken[0]) - asked
        asked |= {column.name for column in table.preparation.derived if table.series(column.name).dtype.kind == "f"}
    else:
        names = list(dict.fromkeys(table.find(name) for name in request.predictors))
        asked, related = set(names), set()
        if taken[0] in names:
            raise InputError(f"'{taken[0]}' is the response and cannot be a predictor too. Remove it.")
        names += [name for name in table.names if name in categorical and name not in names + taken]
    if taken[0] in categorical and not yes_no:
        raise InputError(f"The response '{taken[0]}' cannot be categorical. Choose a numeric response.")

    outcomes: list[Read | LeftOut] = []
    used = 0
    for name in names:
        if name in excluded or name in related:
            outcomes.append(LeftOut(name, "excluded" if name in excluded else "shares_response"))
            continue
        outcomes.append(read_predictor(table, name, categorical=name in categorical, chosen=name in asked))
        used += isinstance(outcomes[-1], Read)
        if used > MAX_PREDICTORS:
            raise InputError(f"There are more than {MAX_PREDICTORS} predictors, the limit. Name fewer with -x.")
    for index, read in enumerate(outcomes):
        # A counter that is the only predictor is what the analyst came to fit.
        if used > 1 and isinstance(read, Read) and read.name not in asked and numbers_the_rows(read, table.row_numbers):
            outcomes[index] = LeftOut(read.name, "row_number")
            used -= 1
    reads = [outcome for outcome in outcomes if isinstance(outcome, Read)]
    return reads, [outcome for outcome in outcomes if isinstance(outcome, LeftOut)]


def _present(read: Read) -> Bools:
    return read.levels.codes >= 0 if read.levels else np.isfinite(np.asarray(read.numbers))


def _complete(reads: Iterable[Read]) -> Bools:
    return np.logical_and.reduce([_present(read) for read in reads])


def _without_costly(predictors: list[Read], usable: Bools, left_out: list[LeftOut]) -> list[Read]:
    """Leave out the emptiest columns until the others keep at least half of the usable rows."""
    gaps = {read.name: usable & ~_present(read) for read in predictors}
    gaps = {name: gap for name, gap in gaps.items() if gap.any()}
    dropped = set()
    for name in sorted(gaps, key=lambda name: -gaps[name].sum()):
        if np.logical_or.reduce(list(gaps.values())).sum() <= usable.sum() / 2:
            break
        count = int(gaps.pop(name).sum())
        anywhere = any(_present(read).any() for read in predictors if read.name == name)
        reason: LeftOutReason = "mostly_empty" if count < usable.sum() else "other_rows" if anywhere else "empty"
        left_out.append(LeftOut(name, reason, count))
        dropped.add(name)
    return [read for read in predictors if read.name not in dropped]


def _removals(table: Table, reads: list[Read], weights_name: str | None) -> tuple[RemovedRows, ...]:
    entries, reading = [], reading_of(table.frame)
    for read in {read.name: read for read in reads}.values():
        written_na = reading is not None and read.name in reading.na_levels
        infinite = 0 if read.numbers is None else int(np.isinf(read.numbers).sum())
        entries.append(RemovedRows(read.name, "missing", int((~_present(read)).sum()) - infinite, written_na))
        entries.append(RemovedRows(read.name, "infinite", infinite))
        if read.name == weights_name:
            entries.append(RemovedRows(read.name, "zero_weight", int(np.sum(read.numbers == 0))))
    return tuple(entry for entry in entries if entry.count)


def _with_predictors(sample: Sample, reads: list[Read], left_out: list[LeftOut], *, chosen: bool) -> Sample:
    positions = sample.rows - 1
    numeric, factors = [], []
    columns: dict[str, Any] = {}
    notices = [missing_code(sample.response.name, sample.observed, sample.observed.min(), sample.observed.max())]
    values: Any
    for name, numbers, levels in reads:
        if levels is not None:
            factor, values = _factor(name, levels, positions, sample.options.get(name, Column()))
        else:
            assert numbers is not None
            values = numbers.copy() if len(positions) == len(numbers) else numbers[positions]
        low, high = float(values.min()), float(values.max())
        if _is_constant(low, high) and chosen:
            raise InputError(f"The predictor '{name}' is constant in the rows used. Leave it out.")
        if _is_constant(low, high):
            left_out.append(LeftOut(name, "constant"))
            continue
        if not 1e-250 < high - low < 1e250:
            raise InputError(f"The values of '{name}' are too large or small to compute with. Change its unit.")
        columns[name] = values
        if levels is not None:
            factors.append(factor)
        else:
            numeric.append(Numeric(name, low, high, not ((values > low) & (values < high)).any()))
            notices.append(missing_code(name, columns[name], low, high))
    if not columns and not chosen:
        reasons = "".join(f" '{entry.column}' is left out because {entry.describe()}." for entry in left_out[:8])
        raise InputError(f"No column can serve as a predictor.{reasons} Name the predictors with -x.")
    return replace(
        sample,
        numeric=tuple(numeric),
        factors=tuple(factors),
        columns=columns,
        left_out=tuple(left_out),
        notices=tuple(notice for notice in notices if notice),
    )


def _factor(name: str, levels: Levels, positions: Ints, options: Column) -> tuple[Factor, Ints]:
    """The levels that occur in the rows used, reference first, and the rows' codes for them."""
    if options.transform is not None or options.transforms is not None or options.shift:
        raise InputError(f"'{name}' is a factor, so it takes no transform or shift. Remove that option.")
    codes = levels.codes[positions]
    order = np.flatnonzero(np.bincount(codes)).tolist()
    if len(order) > MAX_FACTOR_LEVELS:
        raise InputError(
            f"The factor '{name}' has {len(order):,} levels, such as {quoted(levels.names[:3])}, and the "
            f"limit is {MAX_FACTOR_LEVELS}. Group its levels, or leave it out."
        )
    if options.reference is not None:
        names = [levels.names[code] for code in order]
        if level_name(options.reference) not in names:
            raise unknown(f"level of '{name}' called", options.reference, names)
        order.insert(0, order.pop(names.index(level_name(options.reference))))
    recoded = np.zeros(len(levels.names), dtype=np.int64)
    recoded[order] = np.arange(len(order))
    factor = Factor(name, tuple(levels.names[code] for code in order), tuple(levels.values[code] for code in order))
    return factor, recoded[codes]
