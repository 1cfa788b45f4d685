"""What an analyst can say about the sample, and about one column."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import TYPE_CHECKING, Any

from quasireport.arrays import Ints
from quasireport.curves.catalogues import TransformLike, TransformsLike
from quasireport.errors import InputError, unknown

if TYPE_CHECKING:
    from quasireport.kinds import DataKind
    from quasireport.sample.sample import Outcome, Response
    from quasireport.sample.table import Table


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
    read_outcome: "Callable[[Table, Response], Outcome] | None" = None
    """The family's reader. None takes the response for numbers."""
    also_complete: Sequence[str] = ()
    """Other columns that each row must have, so that models that use them share the rows."""
    dispensable: Sequence[str] = ()
    """Columns that add too little for the rows which their gaps cost."""
    labels: Sequence[str] = ()
    """Columns whose numbers only label subjects, schools and the like."""
    kinds: "tuple[DataKind, ...] | None" = None
    """What kinds of data the table holds, if it has been looked over."""
    needs_predictor: bool = True
    """False if the groups' variances are a result by themselves."""
    within: Ints | None = None
    """The numbers of the only rows that may be used."""
    additive: bool = True
    """Whether each predictor enters by itself, so that one which others determine is redundant. Not so in a formula."""


def parse_column(name: str, options: Column | Mapping[str, Any]) -> Column:
    if isinstance(options, Mapping):
        known = [option.name for option in fields(Column)]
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
