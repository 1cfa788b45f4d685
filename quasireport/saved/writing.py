"""A model and its contest as strict JSON."""

import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from quasireport.models.choice import Choice
from quasireport.sample import Sample
from quasireport.saved.predictors import predictor_record
from quasireport.version import __version__

if TYPE_CHECKING:  # reading a file needs neither the search nor statsmodels
    from quasireport.contest import Contest
    from quasireport.models.model import Model

FORMAT = 3


def to_json(model: "Model", contest: "Contest | None" = None, **extra: Any) -> str:
    """A model, and the contest that it came from if any. `extra` adds top-level keys, or a scored `shortlist`."""
    sample = model.sample
    record: dict[str, Any] = {"format": FORMAT, "version": __version__, "rows_used": sample.size}
    if contest is not None:
        record |= {
            "models": contest.models,
            "exact": contest.exact,
            "r2_gap": contest.r2_gap,
            "candidates": contest.candidates.table.to_dict("records"),
            "excluded": contest.candidates.excluded.to_dict("records"),
            "front": [_model(model if _same(m, model) else m) for m in contest.front_models],
            "challengers": [_model(rival) for rival in contest.challengers],
            "shortlist": (extra.pop("shortlist", None) or contest.shortlist_with(model)).table.to_dict("records"),
        }
    record |= {"chosen": _model(model), "choice": model.choice and _choice(model.choice), "data": _data(sample)}
    record["data"]["kinds"] = [kind.record() for kind in model.kinds]
    if model.robust:
        record["robust"] = {
            "method": model.robust.method,
            "down_weighted_rows": sample.rows[model.robust.down_weighted],
            "least_squares": _model(model.least_squares),
        }
    record |= {**extra, "prediction": (prediction := predictor_record(model.predictor))}
    return dumps(record | ({"training": model.training.record()} if prediction else {}))


def dumps(record: Mapping[str, Any]) -> str:
    return json.dumps(_plain(record), allow_nan=False, ensure_ascii=False, indent=1) + "\n"


def _same(member: "Model", chosen: "Model") -> bool:
    """A robust fit has weights of its own, and so is not the front's model of that formula."""
    return member.formula == chosen.formula and member.fit.robustness is chosen.fit.robustness


def _plain(value: Any) -> Any:
    """Python's own types, with None for a number that JSON cannot hold."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and np.isfinite(value).all():  # a covariance may hold a million numbers
            return value.tolist()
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
        "max_terms": rule.max_terms,
        "terms": rule.terms,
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
    if figures := model.estimator.figures(model.solution):
        record |= {"event": model.event, "exposure": model.sample.exposure_name, **figures}
        record |= {"separation": [entry._asdict() for entry in model.separation]}
        record |= {"ratios": model.ratios.to_dict("records")}
    if model.estimator.levels:
        record |= {"variance_components": model.variance_components.to_dict("records")}
        record |= {"conditional_r2": model.conditional_r2}
    record["coefficients"] = [
        {"term": coefficient.name, **estimate._asdict()}
        for coefficient, estimate in zip(model.design.coefficients, model.estimates, strict=True)
    ]
    record["effects"] = [_effect(model, column.name) for column in model.design.numeric]
    if model.interactions and len(slopes := model.conditional_slopes):
        record["conditional_slopes"] = slopes.to_dict("records")
    return record


def _effect(model: "Model", variable: str) -> dict[str, Any]:
    if variable in model.no_curve:
        unknown = dict.fromkeys(["transform", "nonlinearity", "slope"])
        return {"variable": variable, **unknown, "reason": model.no_curve[variable]}
    effect = model.effects[variable]
    record: dict[str, Any] = {"variable": variable, "transform": effect.transform, "nonlinearity": effect.nonlinearity}
    if slope := effect.slope:
        interval = {"lower": slope.lower, "upper": slope.upper}
        return record | {"slope": slope.estimate, "std_error": slope.std_error, **interval}
    pieces = [piece._asdict() | {"slope": piece.slope.estimate} for piece in effect.pieces]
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
        **sample.weight_columns,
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
