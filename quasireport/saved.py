"""Results as strict, versioned JSON, and prediction from such a file. Nothing in a file runs as code."""

import json
import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from quasireport.curves.catalogues import parse_transform
from quasireport.curves.nonlinearity import Curve
from quasireport.curves.term import Term
from quasireport.curves.transforms import Custom, Logarithm, Power
from quasireport.errors import InputError, missing_function
from quasireport.families.distributions import DISTRIBUTIONS
from quasireport.models.choice import Choice
from quasireport.models.links import LinkBounds, LinkPredictor
from quasireport.models.means import Bounds, MeanFunction, Retransformation
from quasireport.models.prediction import Predictor
from quasireport.sample import Factor, Response, Sample
from quasireport.sample.deriving import derived_from_record, derived_record
from quasireport.sample.outcomes import Outcomes
from quasireport.terms.design import Design
from quasireport.terms.interaction import Interaction, MainEffect
from quasireport.terms.specification import Specification
from quasireport.version import __version__

if TYPE_CHECKING:  # reading a file needs neither the search nor statsmodels
    from quasireport.contest import Contest
    from quasireport.models.model import Model

FORMAT = 2


def to_json(model: "Model", contest: "Contest | None" = None, **extra: Any) -> str:
    """A model, and the contest that it came from if any. `extra` adds top-level keys."""
    sample = model.sample
    record: dict[str, Any] = {"format": FORMAT, "version": __version__, "rows_used": len(sample)}
    if contest is not None:
        record |= {
            "models": contest.models,
            "exact": contest.exact,
            "r2_gap": contest.r2_gap,
            "candidates": contest.candidates.table.to_dict("records"),
            "excluded": contest.candidates.excluded.to_dict("records"),
            "front": [_model(model if _same(m, model) else m) for m in contest.front_models],
            "challengers": [_model(rival) for rival in contest.challengers],
        }
    record |= {"chosen": _model(model), "choice": model.choice and _choice(model.choice), "data": _data(sample)}
    if model.robust:
        record["robust"] = {
            "method": model.robust.method,
            "down_weighted_rows": sample.rows[model.robust.down_weighted],
            "least_squares": _model(model.least_squares),
        }
    record |= {**extra, "prediction": (prediction := _prediction(model))}
    return dumps(record | ({"training": model.training.record()} if prediction else {}))


def dumps(record: Mapping[str, Any]) -> str:
    return json.dumps(_plain(record), allow_nan=False, ensure_ascii=False, indent=1) + "\n"


def _same(member: "Model", chosen: "Model") -> bool:
    """A robust fit has weights of its own, and so is not the front's model of that formula."""
    return member.formula == chosen.formula and not chosen.robust


def _plain(value: Any) -> Any:
    """Python's own types, with None for a number that JSON cannot hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _choice(choice: Choice) -> dict[str, Any]:
    rule = choice.rule
    facts = ("stage", "outcome", "variables", "value", "proven", "r2_gap")
    return {"rule": rule.name, "criterion": rule.criterion, "max_nonlinearity": rule.max_nonlinearity} | {
        "exact": choice.exact,
        "r2_gap": choice.r2_gap,
        "second_terms": choice.second_terms,
        "trace": [{name: getattr(step, name) for name in facts} for step in choice.trace],
    }


def _model(model: "Model") -> dict[str, Any]:
    record: dict[str, Any] = {
        "formula": model.formula,
        "family": model.family,
        "response_transform": model.response_transform,
    }
    record |= {"interactions": model.interactions, "covariance": model.covariance.kind, **model.figures}
    if model.sample.response.transformed:
        record["aic_original"] = model.aic_original
    if found := model.fit.solution:
        record |= {"event": model.event, "exposure": model.sample.exposure_name, **vars(found.distribution)}
        record |= {"deviance": found.deviance, "null_deviance": found.null_deviance, "dispersion": found.dispersion}
        record |= {"separation": [entry._asdict() for entry in model.separation]}
        record |= {"ratios": model.ratios.to_dict("records")}
    record["coefficients"] = [
        {"term": coefficient.name, **estimate._asdict()}
        for coefficient, estimate in zip(model.design.coefficients, model.estimates, strict=True)
    ]
    record["effects"] = [_effect(model, column.name) for column in model.design.numeric]
    if model.conditional_effects:
        record["conditional_slopes"] = model.conditional_slopes.to_dict("records")
    return record


def _effect(model: "Model", variable: str) -> dict[str, Any]:
    if variable in model.no_curve:
        unknown = dict.fromkeys(["transform", "nonlinearity", "slope"])
        return {"variable": variable, **unknown, "reason": model.no_curve[variable]}
    effect = model.effects[variable]
    record: dict[str, Any] = {
        "variable": variable,
        "transform": effect.transform,
        "nonlinearity": effect.nonlinearity,
    }
    if slope := effect.slope:
        return record | {
            "slope": slope.estimate,
            "std_error": slope.std_error,
            "lower": slope.lower,
            "upper": slope.upper,
        }
    pieces = [
        {
            "low": piece.low,
            "high": piece.high,
            "nonlinearity": piece.nonlinearity,
            "slope": piece.slope.estimate,
        }
        for piece in effect.pieces
    ]
    return record | {"slope": None, "turning_points": effect.turning_points, "pieces": pieces}


def _data(sample: Sample) -> dict[str, Any]:
    reading = sample.reading
    return {
        "file": reading
        and {"name": reading.name, "sha256": reading.sha256, "read_as": reading.describe()}
        | {key: getattr(reading, key) for key in ("missing_labels", "flags", "limits") if getattr(reading, key)},
        "response": sample.response.name,
        "predictors": sample.predictors,
        "rows_read": sample.rows_read,
        "derived": [
            {"name": c.name, "expression": c.text, "rows_removed": sample.rows_lost_to(c.name), "reason": c.reason}
            for c in sample.table.preparation.derived
        ],
        "filters": [vars(entry) for entry in sample.table.preparation.filters],
        "rows_removed": [{key: value for key, value in vars(entry).items() if value} for entry in sample.removed],
        "columns_left_out": [
            {"column": entry.column, "reason": entry.reason}
            | ({"determined_by": entry.others} if entry.reason == "redundant" else {})
            for entry in sample.left_out
        ],
        "levels_left_out": [
            {"column": factor.name, "levels": factor.aliased, "determined_by": factor.aliased_by}
            for factor in sample.factors
            if factor.aliased
        ],
        "notices": [vars(notice) for notice in sample.notices],
    }


def _prediction(model: "Model") -> dict[str, Any] | None:
    predictor = model.predictor
    if (design := _design_record(model.design)) is None:
        return None
    response = predictor.response
    return {
        "response": {"name": response.name, "power": response.transform.power, "shift": response.shift}
        | {"derived": response.derived, "base": getattr(response.transform, "base", None)},
        **design,
        **({"link": _link_record(predictor)} if isinstance(predictor, LinkPredictor) else {}),
        "mean": _mean_record(predictor.means),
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


def _mean_record(means: MeanFunction | None) -> dict[str, Any] | None:
    if means is None:
        return None
    bounds = _bounds_record(means.bounds)
    return {"factor": means.retransformation.factor, "offset": means.retransformation.offset, "bounds": bounds}


def _bounds_record(bounds: Bounds | None) -> dict[str, Any] | None:
    return {name: getattr(bounds, name) for name in ("params", "low", "high", "reach")} if bounds else None


def _link_record(predictor: LinkPredictor) -> dict[str, Any]:
    bounds = predictor.bounds
    return {
        "family": predictor.distribution.name,
        **vars(predictor.distribution),
        "outcomes": predictor.response.outcomes,
        "exposure": predictor.exposure_name,
        "bounds": bounds and {"low": bounds.low, "high": bounds.high, "rates": _bounds_record(bounds.rates)},
    }


def load(path: str | os.PathLike[str], *, functions: Mapping[str, Curve] | None = None) -> Predictor:
    """The chosen model of a saved result, ready to predict.

    A file holds only the name of an analyst's own transform, so pass that in `functions`.
    """
    try:
        record = json.loads(Path(path).expanduser().read_bytes(), parse_float=_finite, parse_constant=_finite)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Check the name and the folder.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{path}' is not JSON ({error}). Give a result saved with -o FILE.json.") from error
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise InputError(f"'{path}' is not a quasireport result. Save one with -o FILE.json.")
    if not 1 <= record["format"] <= FORMAT:
        raise InputError(
            f"'{path}' has format {record['format']!r}, and this release reads 1 to {FORMAT}. Upgrade quasireport."
        )
    if record.get("prediction", {}) is None:
        raise InputError(
            f"'{path}' has no model to predict from: its formula holds Python or depends on other rows, or an older "
            "release saved it. Fit it again, with any such term as a column of the table."
        )
    try:
        predictor = _predictor(record["prediction"], str(record["chosen"]["formula"]), functions or {})
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"'{path}' is damaged ({type(error).__name__}: {error}). Save the result again.") from error
    if predictor.means is None and predictor.response.transformed:
        warnings.warn(f"'{path}' has format 1, so it predicts the median of the response, not its mean.", stacklevel=2)
    return replace(predictor, record=record)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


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


def _means(record: dict[str, Any] | None, response: Response, design: Design) -> MeanFunction | None:
    if record is None:
        return None
    back = Retransformation(response, float(record["factor"]), float(record["offset"]))
    return MeanFunction(back, _bounds(record["bounds"], design))


def _bounds(bounds: dict[str, Any] | None, design: Design) -> Bounds | None:
    if bounds is None:
        return None
    lines = Specification.of_lines(design.numeric, design.factors)
    params = np.array([float(value) for value in bounds["params"]]).reshape(lines.width)
    return Bounds(lines, params, *(float(bounds[name]) for name in ("low", "high", "reach")))


def _linked(plain: Predictor, record: dict[str, Any]) -> LinkPredictor:
    distribution, outcomes, bounds = DISTRIBUTIONS[record["family"]], record["outcomes"], record["bounds"]
    shape: dict[str, Any] = {name: float(record[name]) for name in vars(distribution)}
    if not all(value > 0 for value in shape.values()):
        raise ValueError("theta is not above zero")
    response = replace(plain.response, outcomes=outcomes and Outcomes(*map(str, outcomes)))
    return LinkPredictor(
        **vars(replace(plain, response=response, exposure_name=record["exposure"] and str(record["exposure"]))),
        distribution=replace(distribution, **shape),
        bounds=bounds
        and LinkBounds(float(bounds["low"]), float(bounds["high"]), _bounds(bounds["rates"], plain.design)),
    )


def _predictor(record: dict[str, Any], formula: str, functions: Mapping[str, Curve]) -> Predictor:
    design, saved = _design(record, formula, functions), record["response"]
    width = len(design.to_terms)
    base = saved.get("base")
    transform = Logarithm(base={2: 2, 10: 10}[base]) if base else Power(float(saved["power"]))
    response = Response(str(saved["name"]), transform, float(saved["shift"]), bool(saved["derived"]))
    predictor = Predictor(
        design=design,
        response=response,
        means=_means(record.get("mean"), response, design),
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
    return _linked(predictor, record["link"]) if "link" in record else predictor


def _term(entry: dict[str, Any], functions: Mapping[str, Curve]) -> Term:
    name = str(entry["transform"])
    low, high, shift, scale = (float(entry[key]) for key in ("low", "high", "shift", "scale"))
    if not (low < high and scale):
        raise ValueError(f"the range of '{entry['variable']}' is empty")
    if entry["custom"] and name not in functions:
        raise missing_function(name)
    transform = Custom(name, functions[name]) if entry["custom"] else parse_transform(name)
    return Term(str(entry["variable"]), transform.on_range(low + shift, high + shift), low, high, shift, scale)
