"""Making the straight-line design identified, so that the search never meets a coefficient it cannot estimate.

Columns enter in order of priority, and one that the earlier ones determine is aliased. Factors with more levels come
first, so that of two nested factors it is the coarser that goes: the farms determine the village.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from quasireport.arrays import Floats, Ints, r_factor
from quasireport.errors import InputError, quoted
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.sample.account import LeftOut
from quasireport.sample.options import SampleRequest
from quasireport.sample.sample import Factor, Numeric, Sample
from quasireport.threads import one_blas_thread

Predictor = Factor | Numeric

# R's tolerance, which also finds sums that were rounded to single precision. Named columns are refused less readily.
_TOLERANCE, _TOLERANCE_IF_NAMED = 1e-7, 1e-9
_BLOCK = 4096
_SPARE_ROWS = 2


def without_redundant(sample: Sample, preferred: Collection[str] = ()) -> Sample:
    """The sample without aliased columns, or more columns than its rows can fit. `preferred` ones are dropped last."""
    predictors = _by_priority(sample, preferred)
    surplus = _beyond(predictors, MAX_COEFFICIENTS, preferred)
    predictors = [predictor for predictor in predictors if predictor not in surplus]
    aliased = _aliased(sample, predictors, _TOLERANCE)
    rank = _size(predictors) - sum(len(columns) for columns, _ in aliased.values())
    if max(rank, len(predictors)) + _SPARE_ROWS > len(sample):
        # With so few rows, any column is determined by enough others, which says nothing about it.
        distinct = len(np.unique(np.column_stack(list(sample.columns.values())), axis=0))
        if rank + _SPARE_ROWS > len(sample) or rank == distinct:
            surplus += _beyond(predictors, distinct // 2, preferred)
            predictors = [predictor for predictor in predictors if predictor not in surplus]
            aliased = _aliased(sample, predictors, _TOLERANCE)
    left_out = [LeftOut(predictor.name, "too_many", len(sample)) for predictor in surplus]
    return _reduced(sample, predictors, aliased, left_out)


def refuse_redundant(sample: Sample) -> Sample:
    """For predictors that the analyst named: factors that overlap lose levels, but no column goes."""
    predictors = _by_priority(sample, ())
    if _size(predictors) > MAX_COEFFICIENTS:
        return sample  # refused by whoever counts the coefficients, as are too few rows
    aliased = _aliased(sample, predictors, _TOLERANCE_IF_NAMED)
    if _size(predictors) - sum(len(columns) for columns, _ in aliased.values()) >= len(sample):
        return sample
    reduced = _reduced(sample, predictors, aliased, [])
    if redundant := [entry for entry in reduced.left_out if entry.reason == "redundant"]:
        causes = "; ".join(f"'{entry.column}'{entry.describe().removeprefix('it')}" for entry in redundant)
        raise InputError(
            f"{causes}. Their effects cannot be told apart. "
            f"Leave out {'this predictor' if len(redundant) == 1 else 'these predictors'}, or name none with -x."
        )
    return reduced


def _width(predictor: Predictor) -> int:
    return len(predictor.levels) - 1 if isinstance(predictor, Factor) else 1


def _size(predictors: Sequence[Predictor]) -> int:
    return 1 + sum(map(_width, predictors))


def _by_priority(sample: Sample, preferred: Collection[str]) -> list[Predictor]:
    """A column with transforms of its own need not enter as a straight line, so it is not judged as one."""
    curved = {name for name, column in sample.options.items() if column.transform or column.transforms}
    predictors: list[Predictor] = [*sample.factors, *(column for column in sample.numeric if column.name not in curved)]
    return sorted(predictors, key=lambda predictor: (predictor.name not in preferred, -_width(predictor)))


def _beyond(predictors: list[Predictor], coefficients: int, preferred: Collection[str]) -> list[Predictor]:
    """What must go to leave so many coefficients: the largest factors, then the last columns.

    The response is not consulted, since selecting on it here would bias every later test.
    """
    order = sorted(predictors, key=lambda predictor: (predictor.name not in preferred, _width(predictor)))
    surplus: list[Predictor] = []
    size = _size(predictors)
    for predictor in reversed(order[1:]):
        if size > coefficients:
            surplus.append(predictor)
            size -= _width(predictor)
    return surplus


Aliased = dict[str, tuple[list[int], tuple[str, ...]]]
"""By predictor: which of its own columns are aliased, and the predictors that determine them."""


@one_blas_thread()
def _aliased(sample: Sample, predictors: list[Predictor], tolerance: float) -> Aliased:
    rows, size = len(sample), _size(predictors)
    # Columns that are independent on a subsample are independent. Other rows are added only if they raise the rank.
    design = _design(sample, predictors, slice(None, None, max(1, rows // _BLOCK)))
    if _is_far_from_singular(design):
        return {}
    triangle = r_factor(design)
    free = _null_space(triangle, 100 * tolerance)
    for start in range(0, rows if rows >= 2 * _BLOCK else 0, _BLOCK):
        if free.size == 0:
            break
        block = _design(sample, predictors, slice(start, start + _BLOCK))
        if (breaking := np.abs(block @ free).max(axis=1) > tolerance / np.sqrt(_BLOCK)).any():
            triangle = r_factor(np.vstack([triangle, block[breaking]]))
            free = _null_space(triangle, 100 * tolerance)
    if free.size == 0:
        return {}
    triangle = triangle / _lengths(triangle)

    owners = [("", 0)] + [(predictor.name, own) for predictor in predictors for own in range(_width(predictor))]
    basis, kept, dependent = np.zeros((size, len(triangle))), list[int](), list[int]()
    for index, column in enumerate(triangle.T):
        for _ in range(2):  # Gram–Schmidt keeps its accuracy only when repeated
            column = column - basis[: len(kept)] @ column @ basis[: len(kept)]
        if (length := np.linalg.norm(column)) > tolerance:
            basis[len(kept)] = column / length
        (kept if length > tolerance else dependent).append(index)
    shares = np.linalg.lstsq(triangle[:, kept], triangle[:, dependent], rcond=None)[0]
    found: Aliased = {}
    for index, share in zip(dependent, shares.T, strict=True):
        name, own = owners[index]
        columns, others = found.get(name, ([], ()))
        others += tuple(owners[kept[position]][0] for position in np.flatnonzero(np.abs(share) > 1e-5))
        found[name] = [*columns, own], tuple(other for other in dict.fromkeys(others) if other not in ("", name))
    return found


def _design(sample: Sample, predictors: list[Predictor], rows: slice) -> Floats:
    design, start = np.empty((_size(predictors), len(sample.rows[rows]))), 1
    design[0] = 1
    for predictor in predictors:
        values, own = sample.columns[predictor.name], design[start : (start := start + _width(predictor))]
        if isinstance(predictor, Factor):
            own[:] = values[rows] == np.arange(1, len(predictor.levels))[:, None]
        else:
            np.multiply(values[rows] - values[0], 1 / (predictor.high - predictor.low), out=own[0])
    return design.T


def _is_far_from_singular(design: Floats) -> bool:
    """Most designs are, and a Cholesky factor shows it in a fraction of the time that a null space takes."""
    gram = design.T @ design
    try:
        np.linalg.cholesky(gram - np.diag(1e-9 * gram.diagonal()))
    except np.linalg.LinAlgError:
        return False
    return True


def _lengths(triangle: Floats) -> Floats:
    lengths = np.linalg.norm(triangle, axis=0)
    return np.where(lengths > 0, lengths, 1)


def _null_space(triangle: Floats, tolerance: float) -> Floats:
    """The combinations of columns that are all but zero, as columns."""
    _, singular, directions = np.linalg.svd(triangle / _lengths(triangle))
    return (directions[np.count_nonzero(singular > tolerance) :] / _lengths(triangle)).T


def _reduced(sample: Sample, predictors: list[Predictor], aliased: Aliased, left_out: list[LeftOut]) -> Sample:
    if not aliased and not left_out:
        return sample
    factors, columns = {factor.name: factor for factor in sample.factors}, dict(sample.columns)
    for predictor in predictors:
        name = predictor.name
        own, others = aliased.get(name, ([], ()))
        if len(own) == _width(predictor):
            left_out.append(LeftOut(name, "redundant", others=others))
        elif own:
            factors[name], columns[name] = _pooled(factors[name], columns[name], [column + 1 for column in own], others)
    gone = {entry.column for entry in left_out}
    return replace(
        sample,
        numeric=tuple(column for column in sample.numeric if column.name not in gone),
        factors=tuple(factor for name, factor in factors.items() if name not in gone),
        columns={name: values for name, values in columns.items() if name not in gone},
        left_out=(*sample.left_out, *left_out),
        notices=tuple(notice for notice in sample.notices if notice.column not in gone),
    )


def _pooled(factor: Factor, old: Ints, aliased: list[int], others: tuple[str, ...]) -> tuple[Factor, Ints]:
    """The factor with its aliased levels coded like the reference, and the rows' new codes."""
    kept = [code for code in range(len(factor.levels)) if code not in aliased]
    codes = np.zeros(len(factor.levels), dtype=np.int64)
    codes[kept] = np.arange(len(kept))
    return replace(
        factor,
        levels=tuple(factor.levels[code] for code in kept),
        values=tuple(factor.values[code] for code in kept),
        aliased=tuple(factor.levels[code] for code in aliased),
        aliased_values=tuple(factor.values[code] for code in aliased),
        aliased_by=others,
        aliased_rows=int(np.isin(old, aliased).sum()),
    ), codes[old]


def without_matching_variables(sample: Sample, request: SampleRequest) -> Sample:
    """Without the predictors that are the same throughout each matched set."""
    if (sets := sample.dependence.sets) is None:
        return sample
    firsts = np.unique(sets, return_index=True)[1][sets]
    idle = [name for name in sample.predictors if (sample.columns[name] == sample.columns[name][firsts]).all()]
    if idle and (request.predictors is not None or idle == sample.predictors):
        raise InputError(
            f"{quoted(idle)} cannot have an effect within the sets of '{sample.dependence.sets_name}', which each "
            "hold one value. Choose predictors that differ within a set."
        )
    return _reduced(sample, [], {}, [LeftOut(name, "matched_on") for name in idle])
