"""Reading the response as numbers, and putting it on the model's scale."""

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.curves.catalogues import parse_catalogue
from quasireport.curves.transforms import IDENTITY, Power
from quasireport.errors import InputError
from quasireport.sample.options import Column
from quasireport.sample.roles import is_constant, read_numbers
from quasireport.sample.sample import Outcome, Response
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


def read_measurement(table: Table, response: Response) -> Outcome:
    return Outcome(response, read_numbers(table, response.name, "response"))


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
