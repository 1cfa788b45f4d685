"""Choosing the sample: first the columns, then the rows that are complete in all of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from quasireport.arrays import Bools, Ints
from quasireport.errors import InputError, quoted, unknown
from quasireport.limits import MAX_FACTOR_LEVELS, MAX_PREDICTORS
from quasireport.sample.account import LeftOut, LeftOutReason, RemovedRows
from quasireport.sample.options import Column, SampleRequest, parse_column
from quasireport.sample.outcomes import single_outcome
from quasireport.sample.preparing import weights_column
from quasireport.sample.redundancy import refuse_redundant, without_redundant
from quasireport.sample.response import on_model_scale, read_measurement, requested_response
from quasireport.sample.roles import (
    Bands,
    Read,
    is_constant,
    is_on_another_scale,
    missing_code,
    numbers_the_rows,
    read_predictor,
)
from quasireport.sample.sample import Factor, Numeric, Sample
from quasireport.sample.table import Levels, Table, level_name
from quasireport.sample.weights import read_weights, with_frequencies, with_sampling_weights
from quasireport.tables import reading_of


def build_sample(table: Table, request: SampleRequest) -> Sample:
    """The filters apply first, so that a removed row affects nothing, not even whether a column is numeric."""
    if len(table) == 0:
        raise InputError("The table has no rows. Check the file, or the filter that made it.")
    filtered = table.filtered().expanded()
    if filtered is table:
        return _build(table, request)
    causes = "; ".join(entry.describe() for entry in table.preparation.filters)
    account = f" Of {table.count():,} rows, the filters leave {filtered.count():,}. They remove {causes}."
    if causes and len(filtered) < 3:
        raise InputError(f"There are too few rows.{account} Loosen them.")
    try:
        sample = _build(filtered, request)
    except InputError as error:
        raise InputError(f"{error}{account if causes else ''}") from error
    return replace(sample, table=table, rows=filtered.row_numbers[sample.rows - 1])


def _build(table: Table, request: SampleRequest) -> Sample:
    options = {table.find(name): parse_column(name, column) for name, column in request.columns.items()}
    response = requested_response(table.find(request.response), request.response_transform, options)
    weights_name = None if request.weights is None else weights_column(table, request.weights)
    sampling_name = table.preparation.sampling_weights_name
    weighting = [name for name in (weights_name, sampling_name, table.preparation.frequencies_name) if name]
    if response.name in weighting:
        raise InputError(f"'{response.name}' cannot be both the response and the weights. Choose other weights.")
    if len(set(weighting)) < len(weighting):
        raise InputError(
            f"'{weighting[1]}' is given as two kinds of weight. "
            "Keep one of --weights, --frequencies and --sampling-weights."
        )
    response, observed, companions = (request.read_outcome or read_measurement)(table, response)
    weights = {name: read_weights(table, name) for name in weighting}

    required = [Read(response.name, observed), *(Read(name, values) for name, values in weights.items())]
    for role, column in companions.items():
        if any(read.name == column.name for read in required):
            raise InputError(f"'{column.name}' cannot be the {role} too. Choose another column.")
        required.append(Read(*column))
    predictors, left_out = _read_predictors(
        table, request, options, required, weighting, yes_no=bool(response.outcomes)
    )
    known = {read.name for read in required + predictors}
    for name in dict.fromkeys(request.also_complete):
        if name not in known:
            extra = read_predictor(table, name, categorical=False, chosen=True)
            assert isinstance(extra, Read)
            required.append(extra)
    usable = _complete(required + [read for read in predictors if read.name in request.also_complete])
    for values in weights.values():
        usable &= values != 0
    if request.within is not None:
        usable &= np.isin(table.row_numbers, request.within)
    complete, gaps = _complete(predictors), {}
    if request.predictors is None and not complete.all():
        masks = {read.name: usable & ~read.present for read in predictors if not read.present.all()}
        left_out += _too_costly(table, predictors, masks, usable)
        left_out += [LeftOut(name, "dispensable", table.count(masks[name])) for name in request.dispensable]
        gone = {entry.column for entry in left_out}
        predictors = [read for read in predictors if read.name not in gone]
        complete = _complete(predictors)
        gaps = {name: int(mask.sum()) for name, mask in masks.items() if name not in gone and mask.any()}
    positions = np.flatnonzero(complete & usable)
    removed = () if len(positions) == len(table) else _removals(table, required + predictors, weighting)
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
        y=on_model_scale(response, observed, table.row_numbers[positions]),
        numeric=(),
        factors=(),
        columns={},
        options=options,
        weights_name=weights_name,
        weights=None if weights_name is None else weights[weights_name][positions],
        companions={role: column.take(positions) for role, column in companions.items()},
        removed=removed,
        gaps=gaps,
        kinds=request.kinds,
    )
    sample = with_frequencies(sample, None if table.frequencies is None else table.frequencies[positions])
    if sampling_name:
        sample = with_sampling_weights(sample, weights[sampling_name][positions])
    chosen = request.predictors is not None
    sample = _with_predictors(sample, predictors, left_out, chosen=chosen)
    if not (sample.columns or chosen) and request.needs_predictor:
        reasons = "".join(f" '{entry.column}' is left out because {entry.describe()}." for entry in sample.left_out[:8])
        raise InputError(f"No column can serve as a predictor.{reasons} Name the predictors with -x.")
    if request.additive:
        sample = refuse_redundant(sample) if chosen else without_redundant(sample, set(map(table.find, request.keep)))
    order = {name: position for position, name in enumerate(table.names)}
    return replace(sample, left_out=tuple(sorted(sample.left_out, key=lambda entry: order[entry.column])))


def _too_costly(table: Table, predictors: list[Read], gaps: dict[str, Bools], usable: Bools) -> Iterator[LeftOut]:
    """The emptiest columns, until the others keep at least half of the usable rows."""
    filled, names = {read.name for read in predictors if read.present.any()}, sorted(gaps, key=lambda n: -gaps[n].sum())
    for index, name in enumerate(names):
        if np.logical_or.reduce([gaps[other] for other in names[index:]]).sum() <= usable.sum() / 2:
            return
        count = table.count(gaps[name])
        reason: LeftOutReason = (
            "mostly_empty" if count < table.count(usable) else "other_rows" if name in filled else "empty"
        )
        yield LeftOut(name, reason, count)


def _complete(reads: list[Read]) -> Bools:
    return np.logical_and.reduce([read.present for read in reads])


def _removals(table: Table, reads: list[Read], weighting: list[str]) -> tuple[RemovedRows, ...]:
    entries, reading = [], reading_of(table.frame)
    for read in {read.name: read for read in reads}.values():
        written_na = reading is not None and read.name in reading.na_levels
        infinite = 0 if read.numbers is None else table.count(np.isinf(read.numbers))
        entries.append(RemovedRows(read.name, "missing", table.count(~read.present) - infinite, written_na))
        entries.append(RemovedRows(read.name, "infinite", infinite))
        if read.name in weighting:
            entries.append(RemovedRows(read.name, "zero_weight", table.count(np.asarray(read.numbers) == 0)))
    return tuple(entry for entry in entries if entry.count)


def _read_predictors(
    table: Table,
    request: SampleRequest,
    options: dict[str, Column],
    required: list[Read],
    weighting: list[str],
    *,
    yes_no: bool,
) -> tuple[list[Read], list[LeftOut]]:
    """`required` holds the columns that have another role, the response first. `weighting` names the weights."""
    taken = [read.name for read in required]
    categorical = {table.find(name) for name in request.categorical}
    categorical |= {name for name, column in options.items() if column.reference is not None}
    excluded = {table.find(name) for name in request.exclude}
    related: dict[str, LeftOutReason]
    if request.predictors is None:
        names = [name for name in table.names if name not in taken]
        # A column that was given a transform is wanted, and is not left out for its looks.
        asked = categorical | {name for name, column in options.items() if column.transform or column.transforms}
        asked |= set(map(table.find, request.keep))
        related = dict.fromkeys(table.preparation.sharing_values_with(taken[0]) - asked, "shares_response")
        # Beside the events, the other part of their trials would give the outcome away.
        for parts in (table.preparation.sources.get(name, set()) for name in taken[1:] if name not in weighting):
            related |= dict.fromkeys(parts - asked if taken[0] in parts else (), "shares_response")
        sources = {source for name in weighting for source in table.preparation.sources.get(name, ())}
        # The source of the weights stays if it is the only predictor, as in a calibration weighted by 1/x.
        if set(names) - sources - excluded - related.keys():
            related |= dict.fromkeys(sources - asked, "makes_weights")
        asked |= {column.name for column in table.preparation.derived if table.series(column.name).dtype.kind == "f"}
    else:
        names = list(dict.fromkeys(table.find(name) for name in request.predictors))
        asked, related = set(names), {}
        if taken[0] in names:
            raise InputError(f"'{taken[0]}' is the response and cannot be a predictor too. Remove it.")
        names += [name for name in table.names if name in categorical and name not in names + taken]
    if taken[0] in categorical and not yes_no:
        raise InputError(f"The response '{taken[0]}' cannot be categorical. Choose a numeric response.")

    outcomes: list[Read | LeftOut] = []
    used = 0
    for name in names:
        if name in excluded or name in related:
            outcomes.append(LeftOut(name, "excluded" if name in excluded else related[name]))
            continue
        outcomes.append(read_predictor(table, name, categorical=name in categorical, chosen=name in asked))
        used += isinstance(outcomes[-1], Read)
        if used > MAX_PREDICTORS:
            raise InputError(f"There are more than {MAX_PREDICTORS} predictors, the limit. Name fewer with -x.")
    bands = Bands(required[0])
    for index, read in enumerate(outcomes):
        # The last remaining predictor is kept, even if it looks like a row number.
        if used > 1 and isinstance(read, Read) and read.name not in asked:
            if numbers_the_rows(read, table.row_numbers):
                outcomes[index] = LeftOut(read.name, "row_number")
            elif read.name in request.labels:
                outcomes[index] = LeftOut(read.name, "identifier")
            elif not yes_no and bands.are(read):
                outcomes[index] = LeftOut(read.name, "cut_from_response")
            elif not yes_no and is_on_another_scale(read, required[0]):
                outcomes[index] = LeftOut(read.name, "rescaled_response")
            used -= isinstance(outcomes[index], LeftOut)
    reads = [outcome for outcome in outcomes if isinstance(outcome, Read)]
    return reads, [outcome for outcome in outcomes if isinstance(outcome, LeftOut)]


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
        if is_constant(low, high):
            if chosen:
                raise InputError(f"The predictor '{name}' is constant in the rows used. Leave it out.")
            left_out.append(LeftOut(name, "constant"))
            continue
        if not 1e-250 < high - low < 1e250:
            raise InputError(f"The values of '{name}' are too large or small to compute with. Change its unit.")
        columns[name] = values
        if levels is not None:
            factors.append(factor)
        else:
            two_valued = not low < values[0] < high and not ((values > low) & (values < high)).any()
            numeric.append(Numeric(name, low, high, two_valued))
            notices.append(missing_code(name, columns[name], low, high))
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
    return replace(factor, ordered=levels.ordered), recoded[codes]
