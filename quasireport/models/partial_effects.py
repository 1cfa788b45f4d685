"""Until its last caller has moved."""

from quasireport.arrays import Floats
from quasireport.models.model import Model


def two_values(model: Model, variable: str) -> Floats | None:
    return model.margins[variable].two_values
