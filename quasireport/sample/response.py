"""Reading the response, and the exposure that goes with it."""

from dataclasses import replace

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.curves.catalogues import parse_catalogue
from quasireport.curves.transforms import IDENTITY, Power
from quasireport.errors import InputError
from quasireport.sample.options import Column, SampleRequest
from quasireport.sample.outcomes import find_outcomes, listed_rows
from quasireport.sample.roles import is_constant, read_numbers
from quasireport.sample.sample import Response
from quasireport.sample.table import Table


def requested_response(name: str, transform: str | None, options: dict[str, Column]) -> Response:
    column = options.get(name, Column())
    request = transform if transform is not None else column.transform
    if request is None:
        return Response(name)
    power, *others = parse_catalogue(request).transforms
    if others or not isinstance(power, Power):
        raise InputError(f"The response '{name}' can take one power or 'ln', such as 'sqrt' or 'x^-1'.")
    return Response(name, power, float(column.shift) if power != IDENTITY else 0.0)


def read_response(table: Table, response: Response, request: SampleRequest) -> tuple[Response, Floats]:
    name, family = response.name, request.family
    possible = family == "binomial" or (family is None and not response.transformed and request.exposure is None)
    if possible and (outcomes := find_outcomes(table, name, request.event, required=family is not None)):
        return replace(response, outcomes=outcomes), outcomes.coded(table, name)[0]
    return response, read_numbers(table, name, "response")


def read_exposure(table: Table, name: str, counts: Floats) -> Floats:
    """A row with no exposure and no count says nothing, and is removed as if its exposure were missing."""
    exposure = read_numbers(table, name, "exposure")
    if (bad := (exposure < 0) | ((exposure == 0) & (counts > 0))).any():
        raise InputError(
            f"The exposure '{name}' must be above zero, and is {exposure[bad][0]:g} "
            f"({listed_rows(table.row_numbers[bad])}). Correct it, or remove those rows."
        )
    return np.where(exposure == 0, np.nan, exposure)


def on_model_scale(response: Response, observed: Floats, rows: Ints) -> Floats:
    if is_constant(float(observed.min()), float(observed.max())):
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
