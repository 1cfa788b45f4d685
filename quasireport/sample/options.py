"""What an analyst can say about one column."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from quasireport.curves.catalogues import TransformLike, TransformsLike
from quasireport.errors import InputError, unknown


@dataclass(frozen=True, kw_only=True)
class Column:
    """Options for one column."""

    transforms: TransformsLike | None = None
    """The transforms that this predictor may take, in place of the contest's."""
    transform: TransformLike | None = None
    """The one transform that this column must take."""
    shift: float = 0.0
    """Added to the column before it is transformed, as in ln(x + 1)."""
    label: str | None = None
    unit: str | None = None
    reference: str | float | bool | None = None
    """The level of a factor that the others are compared with."""


ColumnsLike = Mapping[str, Column | Mapping[str, Any]]


def parse_column(name: str, options: Column | Mapping[str, Any]) -> Column:
    if isinstance(options, Mapping):
        known = [field.name for field in fields(Column)]
        for key in options:
            if key not in known:
                raise unknown(f"option for column '{name}' called", key, known)
        options = Column(**options)
    if not isinstance(options, Column):
        raise InputError(f"The options for '{name}' must be names with values, such as unit = 'kg'.")
    if options.transform is not None and options.transforms is not None:
        raise InputError(f"'{name}' has both a forced transform and a list of transforms. Keep one.")
    if not isinstance(options.shift, Real) or not math.isfinite(options.shift):
        raise InputError(f"The shift of '{name}' must be a number, not {options.shift!r}.")
    if not all(text is None or isinstance(text, str) for text in (options.label, options.unit)):
        raise InputError(f"The label and unit of '{name}' must be text. Put them in quotes.")
    return options
