"""Refusing a design that the data cannot determine."""

from collections.abc import Sequence

import numpy as np

from quasireport.arrays import Floats, r_factor
from quasireport.errors import InputError, quoted
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.sample import Sample


def require_rows(sample: Sample, coefficients: int, spare: int) -> None:
    if coefficients > MAX_COEFFICIENTS:
        raise InputError(
            f"The model has {coefficients:,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. "
            "Use fewer factors, or group their levels."
        )
    if len(sample) < coefficients + spare:
        gaps = sample.describe_removals()
        raise InputError(
            f"There are too few rows to model '{sample.response.name}': {coefficients} coefficients need at "
            f"least {coefficients + spare} rows, and {len(sample)} are complete{f' ({gaps})' if gaps else ''}. "
            f"Add rows, or use fewer terms. The predictors are {quoted(sample.predictors)}."
        )


def require_independent(factor: Floats, owners: Sequence[str | None], tolerance: float = 1e-9) -> None:
    """Name the first column that earlier ones determine.

    `factor` has the design's Gram matrix, and `owners` names each column, with None for the intercept.
    """
    lengths = np.linalg.norm(factor, axis=0)
    triangle = r_factor(factor / np.where(lengths > 0, lengths, 1))
    dependent = np.flatnonzero(np.abs(np.diag(triangle)) < tolerance)
    if len(dependent) == 0:
        return
    column = dependent[0]
    shares = np.linalg.solve(triangle[:column, :column], triangle[:column, column])
    name = owners[column]
    involved = [owner for owner, share in zip(owners, shares, strict=False) if abs(share) > 1e-6]
    others = list(dict.fromkeys(owner for owner in involved if owner not in (None, name)))
    others = others or [name] * (name in involved)
    if not others:
        raise InputError(f"'{name}' is constant in the rows used, so its effect cannot be estimated. Remove it.")
    raise InputError(
        f"'{name}' is determined exactly by {quoted(others)}, so their effects cannot be told apart. "
        "Leave one of them out."
    )
