"""A contest's tables. Their figures are on each model's own scale, and Δ and the weights are comparable."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, Ints
from quasireport.comparison import Comparison, akaike_weights
from quasireport.models.model import Model
from quasireport.terms.candidates import Candidates
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller


def figures_of(comparison: Comparison) -> dict[str, Any]:
    return {name: comparison.own(name) for name in ("formula", *comparison.models[0].figures)}


def akaike_frame(comparison: Comparison, **more: Any) -> pd.DataFrame:
    columns = figures_of(comparison) | more
    columns["delta_aic"], columns["akaike_weight"] = comparison.weighed("aic")
    if any(model.response_transform for model in comparison.models):
        columns["aic_original"] = comparison.own("aic_original")
    return pd.DataFrame(columns, copy=False)


def front_frame(models: Sequence[Model]) -> pd.DataFrame:
    designs = [model.design for model in models if isinstance(model.design, Specification)]
    transforms = [{term.variable: term.name for term in design.terms} for design in designs]
    change = [
        "; ".join(f"{name}: {old[name]} → {new[name]}" for name in new if new[name] != old[name])
        for old, new in zip([transforms[0], *transforms], transforms, strict=False)
    ]
    return akaike_frame(Comparison.numbered(models), transforms=transforms, change=change)


def all_models_frame(
    anchor: Model, candidates: Candidates, speller: Speller, choices: Ints, unexplained: Floats, aic: Floats
) -> pd.DataFrame:
    """Too many specifications to fit. They differ from `anchor` only in their transforms, and so in their RSS."""
    sample, terms, listed, gain = anchor.sample, candidates.terms, choices.tolist(), aic - anchor.aic
    curved, area, arc = (
        np.array([getattr(term, name) for term in terms], float)[choices]
        for name in ("curved", "nonlinearity", "arc_nonlinearity")
    )
    factors, spelled = [*map(speller.factor, sample.factors)], [*map(speller.term, terms)]
    names = [(term.variable, term.name) for term in terms]
    columns = {
        "formula": [speller.formula(factors + [spelled[index] for index in choice]) for choice in listed],
        "r2": 1 - unexplained,
        "adj_r2": 1 - unexplained * (sample.size - 1) / anchor.fit.df_resid,
        **{name: getattr(anchor, name) + gain for name in ("aic", "aicc", "bic")},
        "nonlinearity": area.max(axis=1, initial=0),
        "arc_nonlinearity": arc.max(axis=1, initial=0),
        "aic_search": aic + 2 * curved.sum(axis=1),
        "bic_search": anchor.bic + gain + math.log(sample.effective_size) * curved.sum(axis=1),
        "transforms": [dict(names[index] for index in choice) for choice in listed],
        **dict(zip(("delta_aic", "akaike_weight"), akaike_weights(aic), strict=True)),
        **({"aic_original": anchor.aic_original + gain} if anchor.response_transform else {}),
    }
    frame = pd.DataFrame(columns, copy=False)
    return frame.sort_values(["r2", "nonlinearity"], ascending=[False, True], kind="stable", ignore_index=True)
