"""A predictor as plain data for JSON, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quasireport.curves.catalogues import parse_transform
from quasireport.curves.nonlinearity import Curve
from quasireport.curves.term import Term
from quasireport.curves.transforms import Custom, Logarithm, Power
from quasireport.errors import missing_function
from quasireport.families.common.means import MeanFunction
from quasireport.families.registry import family_from_record
from quasireport.models.prediction import Predictor
from quasireport.sample import Factor, Response
from quasireport.sample.deriving import derived_from_record, derived_record
from quasireport.sample.outcomes import Outcomes
from quasireport.terms.design import Design
from quasireport.terms.interaction import Interaction, MainEffect
from quasireport.terms.specification import Specification


def predictor_record(predictor: Predictor) -> dict[str, Any] | None:
    """None if the design cannot be written as plain data."""
    if (design := _design_record(predictor.design)) is None:
        return None
    response, mean, family = predictor.response, predictor.mean, predictor.family
    outcome = {"family": family.name, "outcomes": response.outcomes, "exposure": None, **predictor.companions}
    return {
        "response": {"name": response.name, "power": response.transform.power, "shift": response.shift}
        | {"derived": response.derived, "base": getattr(response.transform, "base", None)},
        **design,
        "mean": {"factor": mean.factor, "offset": mean.offset, "floor": mean.floor, "bounds": None},
        "family": family.record(),
        **({"link": outcome} if family.link or family.outcome_options else {}),
        "params": predictor.params,
        "covariance": predictor.covariance,
        "variance": predictor.variance,
        "df_resid": predictor.df_resid,
        "weights": predictor.weights_name,
        "mean_weight": predictor.mean_weight,
        "missing_codes": predictor.missing_codes,
        "derived": [derived_record(column) for column in predictor.derived],
    }


def _design_record(design: Design) -> dict[str, Any] | None:
    if not isinstance(design, Specification):
        from quasireport.formulas.records import design_record

        record = design_record(design)
        return record and {"formula": record}
    parts = [*design.factors, *design.terms]
    return {
        "factors": [{"name": f.name, "levels": f.levels, "aliased": f.aliased} for f in design.factors],
        "terms": [
            {"variable": term.variable, "transform": term.name, "custom": isinstance(term.transform, Custom)}
            | {"low": term.low, "high": term.high, "shift": term.shift, "scale": term.scale}
            for term in design.terms
        ],
        "interactions": [[parts.index(part) for part in pair.parts] for pair in design.interactions],
    }


def predictor_from_record(record: dict[str, Any], formula: str, functions: Mapping[str, Curve]) -> Predictor:
    design, link = _design(record, formula, functions), record.get("link") or {}
    width, family = len(design.to_terms), family_from_record(record["family"])
    response, mean = _response(record["response"], link.get("outcomes")), record["mean"]
    factor, offset, floor = float(mean["factor"]), float(mean["offset"]), mean["floor"]
    predictor = Predictor(
        design=design,
        response=response,
        mean=MeanFunction(response, family.link, factor, offset, None if floor is None else float(floor)),
        family=family,
        companions={role: str(link[role]) for role in family.outcome_options if link.get(role)},
        params=np.array(record["params"], dtype=np.float64).reshape(width),
        covariance=np.array(record["covariance"], dtype=np.float64).reshape(width, width),
        variance=float(record["variance"]),
        df_resid=float(record["df_resid"]),
        weights_name=None if record["weights"] is None else str(record["weights"]),
        mean_weight=float(record["mean_weight"]),
        missing_codes=tuple(map(float, record["missing_codes"])),
        derived=tuple(map(derived_from_record, record.get("derived", ()))),
    )
    sizes = np.array([predictor.df_resid, predictor.mean_weight, *(len(factor.levels) for factor in design.factors)])
    finite = np.isfinite(predictor.params).all() and np.isfinite(predictor.covariance).all()
    if not (finite and predictor.variance >= 0 and (sizes > 0).all()):
        raise ValueError("a figure of the fit is missing or impossible")
    return predictor


def _design(record: dict[str, Any], formula: str, functions: Mapping[str, Curve]) -> Design:
    if "formula" in record:
        from quasireport.formulas.records import design_from_record  # a contest's model needs no patsy

        return design_from_record(record["formula"], formula, functions)
    factors = tuple(
        Factor(str(entry["name"]), tuple(map(str, entry["levels"])), aliased=tuple(map(str, entry.get("aliased", ()))))
        for entry in record["factors"]
    )
    terms = tuple(_term(entry, functions) for entry in record["terms"])
    parts: list[MainEffect] = [*factors, *terms]
    pairs = tuple(Interaction(parts[first], parts[second]) for first, second in record.get("interactions", ()))
    design = Specification(terms, factors, pairs, formula)
    if len(design.spans) != len(parts) + len(pairs):
        raise ValueError("a term is repeated or out of place")
    return design


def _response(saved: Any, outcomes: Any) -> Response:
    if not isinstance(saved, dict):
        raise TypeError(f"prediction.response must hold the response's name, power and shift, and is {saved!r:.40}")
    if (base := saved.get("base")) not in (None, 2, 10):
        raise ValueError(f"the base of the response's logarithm must be 2 or 10, and is {base!r:.40}")
    transform = Logarithm(base=base) if base else Power(float(saved["power"]))
    coded = Outcomes(*map(str, outcomes)) if outcomes else None
    return Response(str(saved["name"]), transform, float(saved["shift"]), bool(saved["derived"]), coded)


def _term(entry: dict[str, Any], functions: Mapping[str, Curve]) -> Term:
    name = str(entry["transform"])
    low, high, shift, scale = (float(entry[key]) for key in ("low", "high", "shift", "scale"))
    if not (low < high and scale):
        raise ValueError(f"the range of '{entry['variable']}' is empty")
    if entry["custom"] and name not in functions:
        raise missing_function(name)
    transform = Custom(name, functions[name]) if entry["custom"] else parse_transform(name)
    return Term(str(entry["variable"]), transform.on_range(low + shift, high + shift), low, high, shift, scale)
