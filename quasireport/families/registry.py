"""Every family. A new one is listed here and among the choices of `--family`, and the contract test then covers it."""

from typing import Any

from quasireport.families.binomial import Binomial
from quasireport.families.conditional import ConditionalLogistic
from quasireport.families.cox import Cox
from quasireport.families.family import Family
from quasireport.families.gamma import Gamma
from quasireport.families.least_squares import LeastSquares
from quasireport.families.mixed.family import Mixed
from quasireport.families.poisson import NegativeBinomial, Poisson
from quasireport.families.robust import Robust

FAMILIES: tuple[Family, ...] = (
    LeastSquares(),
    Robust("mm"),
    Robust("huber"),
    Binomial(),
    Poisson(),
    NegativeBinomial(),
    Gamma(),
    Cox(),
    ConditionalLogistic(),
)


def family_named(name: str, robust: str | None = None) -> Family:
    for family in FAMILIES:
        if family.options == {"family": name, "robust": robust}:
            return family
    raise ValueError(f"there is no family '{name}'" + (f" with the robust method '{robust}'" if robust else ""))


def family_from_record(record: dict[str, Any]) -> Family:
    return (Mixed() if "groups" in record else family_named(record["name"], record.get("method"))).restored(record)
