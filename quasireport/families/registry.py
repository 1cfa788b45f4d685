"""Every family. A new one is listed here and among the choices of `--family`, and the contract test then covers it."""

from collections.abc import Iterable
from typing import Any

from quasireport.families.family import Family
from quasireport.families.generalised.binomial import Binomial
from quasireport.families.generalised.gamma import Gamma
from quasireport.families.generalised.ordinal import Ordinal
from quasireport.families.generalised.poisson import NegativeBinomial, Poisson
from quasireport.families.generalised.shares import Fractional, Trials
from quasireport.families.generalised.tweedie import Tweedie
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.families.linear.robust import Robust
from quasireport.families.mixed.family import Mixed
from quasireport.families.partial.conditional import ConditionalLogistic
from quasireport.families.partial.cox import Cox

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
