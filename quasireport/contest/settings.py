"""What a contest was asked to do, checked."""

from dataclasses import dataclass
from numbers import Integral
from typing import cast

from quasireport.curves.catalogues import Catalogue
from quasireport.errors import InputError
from quasireport.families.least_squares import Covariance
from quasireport.families.robust import RobustMethod
from quasireport.models.choice import Criterion
from quasireport.options import ContestOptions, checked
from quasireport.sample import SampleRequest


@dataclass(frozen=True, kw_only=True)
class Settings:
    options: ContestOptions
    """As the analyst gave them, with the defaults filled in."""
    request: SampleRequest
    catalogue: Catalogue
    max_nonlinearity: float | None
    screen: bool
    """Whether terms above `max_nonlinearity` were discarded before the search."""
    criterion: Criterion | None
    keep: tuple[str, ...]
    covariance: Covariance
    robust: RobustMethod | None
    two_terms: bool
    budget: int
    progress: bool


def parse_ceiling(ceiling: float | None) -> float | None:
    return checked(ContestOptions, {"max_nonlinearity": ceiling})["max_nonlinearity"]


def parse_criterion(name: str | None, robust: RobustMethod | None) -> Criterion | None:
    criterion = checked(ContestOptions, {"criterion": name})["criterion"]
    if robust and criterion not in (None, "r2"):
        raise InputError(
            f"The criterion '{name}' has no meaning once outliers are down-weighted. "
            "Use the default rule, a ceiling or 'r2', or drop --robust."
        )
    return cast(Criterion | None, criterion)


def parse_count(what: str, value: float, most: float = 2**62) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or not 1 <= value <= most:
        raise InputError(f"The {what} must be a whole number from 1 to {most:,}, not {value!r}.")
    return int(value)
