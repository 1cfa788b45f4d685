"""Models side by side, as data frames with fixed columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, Ints
from quasireport.models.averaging import weights_from
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.terms.candidates import Candidates
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller


def _columns(models: Sequence[Model]) -> dict[str, Any]:
    figures = [model.figures for model in models]
    columns = {name: np.array([entry[name] for entry in figures]) for name in figures[0]}
    return {"formula": [model.formula for model in models], **columns}


def _finish(columns: dict[str, Any], original_aic_offset: float | None) -> pd.DataFrame:
    columns["delta_aic"], columns["akaike_weight"] = weights_from(columns["aic"])
    if original_aic_offset is not None:
        columns["aic_original"] = columns["aic"] + original_aic_offset
    return pd.DataFrame(columns, copy=False)


def _offset(model: Model) -> float | None:
    return -2 * model.sample.log_jacobian if model.sample.response.transformed else None


def front_frame(models: Sequence[Model]) -> pd.DataFrame:
    columns = _columns(models)
    designs = [model.design for model in models if isinstance(model.design, Specification)]
    columns["transforms"] = [{term.variable: term.name for term in design.terms} for design in designs]
    columns["change"] = [""] + [
        "; ".join(f"{name}: {old[name]} → {new[name]}" for name in new if new[name] != old[name])
        for old, new in zip(columns["transforms"], columns["transforms"][1:], strict=False)
    ]
    return _finish(columns, _offset(models[0]))


def ranking_frame(models: Sequence[Model], criterion: Criterion) -> pd.DataFrame:
    """`delta` and `weight` follow the criterion that ranks the models, or AIC when that is R²."""
    columns = _columns(models)
    columns["transforms"] = [model.transforms for model in models]
    columns["delta"], columns["weight"] = weights_from(columns[criterion if criterion in ("aicc", "bic") else "aic"])
    return pd.DataFrame(columns, copy=False)


def comparison_frame(models: dict[str, Model]) -> pd.DataFrame:
    """Named models of any form. R² is measured from the mean for all, with or without an intercept."""
    columns = _columns(list(models.values()))
    columns["r2"] = np.array([model.centred_r2 for model in models.values()])
    columns["adj_r2"] = np.array([model.centred_adj_r2 for model in models.values()])
    original = np.array([model.aic_original for model in models.values()])
    scales = {model.sample.response for model in models.values()}
    columns["delta_aic"], columns["akaike_weight"] = weights_from(original if len(scales) > 1 else columns["aic"])
    if any(response.transformed for response in scales):
        columns["aic_original"] = original
    return pd.DataFrame(columns).set_axis(pd.Index(list(models), name="model"))


def all_models_frame(
    anchor: Model, candidates: Candidates, speller: Speller, choices: Ints, unexplained: Floats, aic: Floats
) -> pd.DataFrame:
    """Specifications that differ from `anchor` only in their transforms, and so only in their fit."""
    rows, terms = len(anchor.sample), candidates.terms
    gain = aic - anchor.aic

    def per_model(values: list[Any]) -> Any:
        return np.array(values, dtype=None if terms else float)[choices]

    curved = per_model([term.curved for term in terms]).sum(axis=1)
    factors = [speller.factor(factor) for factor in anchor.sample.factors]
    spelled, names = [speller.term(term) for term in terms], [term.name for term in terms]
    variables = [column.name for column in anchor.sample.numeric]
    listed = choices.tolist()
    columns = {
        "formula": [speller.formula(factors + [spelled[index] for index in choice]) for choice in listed],
        "r2": 1 - unexplained,
        "adj_r2": 1 - unexplained * (rows - 1) / anchor.fit.df_resid,
        "aic": anchor.aic + gain,
        "aicc": anchor.aicc + gain,
        "bic": anchor.bic + gain,
        "nonlinearity": per_model([term.nonlinearity for term in terms]).max(axis=1, initial=0),
        "arc_nonlinearity": per_model([term.arc_nonlinearity for term in terms]).max(axis=1, initial=0),
        "aic_search": anchor.aic + gain + 2 * curved,
        "bic_search": anchor.bic + gain + math.log(rows) * curved,
        "transforms": [dict(zip(variables, (names[index] for index in choice), strict=True)) for choice in listed],
    }
    frame = _finish(columns, _offset(anchor))
    return frame.sort_values(["r2", "nonlinearity"], ascending=[False, True], kind="stable", ignore_index=True)
