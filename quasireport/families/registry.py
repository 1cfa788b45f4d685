"""Every family. A new one is listed here and among the choices of `--family`, and the contract test then covers it."""

from collections.abc import Iterable
from typing import Any

from quasireport.families.binomial import Binomial
from quasireport.families.conditional import ConditionalLogistic
from quasireport.families.cox import Cox
from quasireport.families.family import Family
from quasireport.families.gamma import Gamma
from quasireport.families.least_squares import LeastSquares
from quasireport.families.mixed.family import Mixed
from quasireport.families.ordinal import Ordinal
from quasireport.families.poisson import NegativeBinomial, Poisson
from quasireport.families.robust import Robust
from quasireport.families.shares import Fractional, Trials
from quasireport.families.tweedie import Tweedie

FAMILIES: tuple[Family, ...] = (
    LeastSquares(),
    Robust("mm"),
    Robust("huber"),
    Binomial(),
    Poisson(),
    NegativeBinomial(),
    Gamma(),
    Trials(),
    Fractional(),
    Tweedie(),
    Ordinal(),
    Cox(),
    ConditionalLogistic(),
)


def family_named(name: str, robust: str | None = None, given: Iterable[str] = ()) -> Family:
    """The first that takes the `given` options. Two are called binomial, and only one of them takes trials."""
    for family in FAMILIES:
        if family.options == {"family": name, "robust": robust} and {*given} <= {*family.outcome_options}:
            return family
    raise ValueError(f"there is no family '{name}'" + (f" with the robust method '{robust}'" if robust else ""))


def family_from_record(record: dict[str, Any]) -> Family:
    if "groups" in record:
        return Mixed().restored(record)
    return family_named(record["name"], record.get("method"), record.get("given", ())).restored(record)
