"""Choosing the sample: first the columns, then the rows that are complete in all of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from quasireport.arrays import Bools
from quasireport.errors import InputError
from quasireport.sample.account import LeftOut, LeftOutReason, RemovedRows
from quasireport.sample.options import SampleRequest, parse_column
from quasireport.sample.outcomes import single_outcome
from quasireport.sample.predictors import read_predictors, with_predictors
from quasireport.sample.preparing import weights_column
from quasireport.sample.redundancy import refuse_redundant, without_redundant
from quasireport.sample.response import on_model_scale, read_measurement, requested_response
from quasireport.sample.roles import Read, read_predictor
from quasireport.sample.sample import Sample
from quasireport.sample.table import Table
from quasireport.sample.weights import read_weights, with_frequencies, with_sampling_weights
from quasireport.tables import reading_of


def build_sample(table: Table, request: SampleRequest) -> Sample:
    """Rows that the analyst filtered out have no say in anything, not even in the role of a column."""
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
    predictors, left_out = read_predictors(table, request, options, required, weighting, yes_no=bool(response.outcomes))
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
        left_out += _too_costly(predictors, masks, usable)
        left_out += [LeftOut(name, "dispensable", int(masks[name].sum())) for name in request.dispensable]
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
    )
    sample = with_frequencies(sample, None if table.frequencies is None else table.frequencies[positions])
    if sampling_name:
        sample = with_sampling_weights(sample, weights[sampling_name][positions])
    chosen = request.predictors is not None
    sample = with_predictors(sample, predictors, left_out, chosen=chosen)
    if request.additive:
        sample = refuse_redundant(sample) if chosen else without_redundant(sample, set(map(table.find, request.keep)))
    order = {name: position for position, name in enumerate(table.names)}
    return replace(sample, left_out=tuple(sorted(sample.left_out, key=lambda entry: order[entry.column])))


def _too_costly(predictors: list[Read], gaps: dict[str, Bools], usable: Bools) -> Iterator[LeftOut]:
    """The emptiest columns, until the others keep at least half of the usable rows."""
    filled, names = {read.name for read in predictors if read.present.any()}, sorted(gaps, key=lambda n: -gaps[n].sum())
    for index, name in enumerate(names):
        if np.logical_or.reduce([gaps[other] for other in names[index:]]).sum() <= usable.sum() / 2:
            return
        count = int(gaps[name].sum())
        reason: LeftOutReason = "mostly_empty" if count < usable.sum() else "other_rows" if name in filled else "empty"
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
