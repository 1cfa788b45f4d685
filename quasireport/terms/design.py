"""What every kind of design offers, whether it comes from the contest or from a formula."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from quasireport.arrays import Bools, Floats, Ints
from quasireport.curves.term import Term
from quasireport.sample.sample import Columns, Factor, Numeric

NoCurve = Literal["interaction", "categorical", "not_rowwise", "broken"]
"""Why a formula gives a numeric variable no curve of its own: it shares a term with another variable, it is cut
into categories, its term depends on other rows, or its curve has a pole, a jump or a gap within the range."""


class Coefficient(NamedTuple):
    """What one coefficient multiplies. The intercept has only a name, as has a term that is not elementary."""

    name: str
    """As patsy and statsmodels call it."""
    term: Term | None = None
    factor: str | None = None
    level: str | None = None
    variables: tuple[str, ...] = ()
    """The columns of the table that it is computed from."""
    product: tuple["Coefficient", ...] = ()
    """In an interaction, the two that are multiplied."""
    crossed: tuple[tuple[str, ...], ...] = ()
    """The variables of each piece of a formula's term. A ratio of two columns is one piece."""

    @property
    def parts(self) -> tuple[tuple[str, ...], ...]:
        """What its term crosses. One term contains another if it has all that one's parts."""
        return tuple(dict.fromkeys(filter(None, self.crossed) if self.crossed else zip(self.variables)))


class Sweep(NamedTuple):
    """The columns of the basis that one variable moves, as a function of that variable alone."""

    columns: Ints
    basis: Callable[[Floats], Floats]
    name: str
    single: Term | None
    """The variable's one monotone term, if it has just that."""


class Basis(Protocol):
    """All that resampling needs of a design."""

    @property
    def has_intercept(self) -> bool:
        """Whether the basis starts with a column of ones."""

    def basis(self, columns: Columns, rows: int) -> Floats: ...


class Design(Basis, Protocol):
    """Models are fitted on a well-scaled basis that spans the same space as the formula's own columns."""

    @property
    def formula(self) -> str: ...

    @property
    def response_name(self) -> str:
        """The formula's left side."""

    @property
    def coefficients(self) -> tuple[Coefficient, ...]: ...

    @property
    def numeric(self) -> tuple[Numeric, ...]: ...

    @property
    def factors(self) -> tuple[Factor, ...]: ...

    @property
    def rowwise(self) -> bool:
        """Whether each row's terms follow from that row alone, as a lag or a rank does not."""

    @property
    def to_terms(self) -> Floats:
        """The matrix that takes coefficients on the basis to those of the formula."""

    def term_values(self, columns: Columns, rows: int) -> Floats:
        """The formula's own design matrix."""

    def sweep(self, variable: str, columns: Columns, weights: Floats | None = None) -> Sweep | NoCurve:
        """Any variable that this one interacts with is averaged over `columns`, unless it has one value there."""

    def undefined(self, columns: Columns, rows: int) -> dict[str, Bools]:
        """For each variable, the rows where it is outside the domain of a term."""


def predictor_names(design: Design) -> list[str]:
    """Numeric predictors, then factors."""
    return [column.name for column in design.numeric] + [factor.name for factor in design.factors]
