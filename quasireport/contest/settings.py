"""What a contest was asked to do, checked."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import cast, get_args

from quasireport.curves.catalogues import Catalogue
from quasireport.errors import InputError, unknown
from quasireport.models.choice import Criterion
from quasireport.models.fitting import Covariance
from quasireport.models.robust import RobustMethod
from quasireport.sample import SampleRequest


@dataclass(frozen=True, kw_only=True)
class Settings:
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
    if ceiling is None:
        return None
    if not isinstance(ceiling, Real) or math.isnan(ceiling) or not 0 <= ceiling <= 1:
        raise InputError(f"The ceiling on nonlinearity must be from 0 to 1, such as 0.1, not {ceiling!r}.")
    return float(ceiling)


def parse_criterion(name: str | None, robust: RobustMethod | None) -> Criterion | None:
    if name is None:
        return None
    criterion = str(name).lower().replace("_", "-")
    if criterion not in get_args(Criterion):
        raise unknown("criterion", name, get_args(Criterion))
    if robust and criterion != "r2":
        raise InputError(
            f"The criterion '{name}' has no meaning once outliers are down-weighted. "
            "Use the default rule, a ceiling or 'r2', or drop --robust."
        )
    return cast(Criterion, criterion)


def parse_count(what: str, value: float, most: float = 2**62) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or not 1 <= value <= most:
        raise InputError(f"The {what} must be a whole number from 1 to {most:,}, not {value!r}.")
    return int(value)
