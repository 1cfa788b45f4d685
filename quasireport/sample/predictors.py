"""Which columns are the predictors, and what they hold in the rows used."""

from dataclasses import replace
from typing import Any

import numpy as np

from quasireport.arrays import Ints
from quasireport.errors import InputError, quoted, unknown
from quasireport.limits import MAX_FACTOR_LEVELS, MAX_PREDICTORS
from quasireport.sample.account import LeftOut, LeftOutReason
from quasireport.sample.leaks import Bands, is_on_another_scale
from quasireport.sample.options import Column, SampleRequest
from quasireport.sample.roles import Read, is_constant, missing_code, numbers_the_rows, read_predictor
from quasireport.sample.sample import Factor, Numeric, Sample
from quasireport.sample.table import Levels, Table, level_name


def read_predictors(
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
        # To say how a column is transformed is to ask for it.
        asked = categorical | {name for name, column in options.items() if column.transform or column.transforms}
        asked |= set(map(table.find, request.keep))
        related = dict.fromkeys(table.preparation.sharing_values_with(taken[0]) - asked, "shares_response")
        sources = {source for name in weighting for source in table.preparation.sources.get(name, ())}
        # A calibration has no other predictor than the one that its weights are made of.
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
        # The only predictor is what the analyst came to fit, even if it is a counter.
        if used > 1 and isinstance(read, Read) and read.name not in asked:
            if numbers_the_rows(read, table.row_numbers):
                outcomes[index] = LeftOut(read.name, "row_number")
            elif not yes_no and bands.are(read):
                outcomes[index] = LeftOut(read.name, "cut_from_response")
            elif not yes_no and is_on_another_scale(read, required[0]):
                outcomes[index] = LeftOut(read.name, "rescaled_response")
            used -= isinstance(outcomes[index], LeftOut)
    reads = [outcome for outcome in outcomes if isinstance(outcome, Read)]
    return reads, [outcome for outcome in outcomes if isinstance(outcome, LeftOut)]


def with_predictors(sample: Sample, reads: list[Read], left_out: list[LeftOut], *, chosen: bool) -> Sample:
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
