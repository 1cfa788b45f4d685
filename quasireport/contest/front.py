"""The paper's contest on one scale of the response: its Pareto front, and its best models by any criterion."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from quasireport import search
from quasireport.comparison import Comparison, akaike_weights
from quasireport.contest.procedures import Procedures
from quasireport.errors import InputError
from quasireport.limits import MAX_LISTED_MODELS
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.selection.fitter import Fitter
from quasireport.selection.likelihood_search import search_for
from quasireport.selection.procedure import Effort
from quasireport.selection.rows import Rows
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread

INTERPRETABLE = 0.1
"""The paper's ceiling, under which a slope can be read as if the term were a line."""

# A node's cost grows about as the square of the number of columns.
_BRIEF_WORK, _BRIEF_NODES = 600_000_000, (4_500, 150_000)


class Front:
    def __init__(self, rows: Rows, procedures: Procedures, effort: Effort) -> None:
        self.rows, self._procedures, self._effort = rows, procedures, effort
        self._candidates = procedures.candidates
        self.fitter = Fitter(rows, self._candidates, procedures.covariance, procedures.family)
        self._search = search_for(rows, self._candidates, procedures.family)

    @property
    def problem(self) -> search.Problem:
        return self.rows.problem(self._candidates)

    @cached_property
    def _ranking(self) -> search.Ranking:
        return self._search.front(self._effort)

    @property
    def exact(self) -> bool:
        return self._ranking.exact

    @property
    def r2_gap(self) -> float:
        return self._ranking.r2_gap

    @cached_property
    def models(self) -> tuple[Model, ...]:
        """By rising nonlinearity."""
        return self.models_of(self._ranking)

    @property
    def table(self) -> pd.DataFrame:
        """Its figures are on each model's own scale, and Δ and the weights are comparable."""
        designs = [model.design for model in self.models if isinstance(model.design, Specification)]
        transforms = [{term.variable: term.name for term in design.terms} for design in designs]
        change = [
            "; ".join(f"{name}: {old[name]} → {new[name]}" for name in new if new[name] != old[name])
            for old, new in pairwise([transforms[0], *transforms])
        ]
        return akaike_frame(Comparison.numbered(self.models), transforms=transforms, change=change)

    @property
    def linear(self) -> Model:
        return self.fitter.model(self._procedures.linear)

    def scored(self, model: Model) -> Model:
        """The model as this contest scores it. A robust fit has weights of its own, and so another R²."""
        return model if self.rows.robustness is None else self.fitter.scored(model.sample, model.design)

    def ranking(
        self, criterion: Criterion, ceiling: float | None, count: int = 1, budget: int | None = None
    ) -> search.Ranking:
        effort = self._effort if budget is None else Effort(min(budget, self._effort.budget or budget))
        return self._search.best(self._procedures.best_by(criterion, ceiling).query(count), effort)

    def briefly(self, criterion: Criterion, ceiling: float | None, count: int = 1) -> search.Ranking:
        """For a search that the choice did not need, and that must not hold up the document."""
        least, most = _BRIEF_NODES
        nodes = min(max(_BRIEF_WORK // self._candidates.layout.width**2, least), most // count)
        return self.ranking(criterion, ceiling, count, nodes)

    @one_blas_thread()
    def models_of(self, ranking: search.Ranking) -> tuple[Model, ...]:
        pairs = zip(ranking.choices, ranking.blocks, strict=True)
        return tuple(self.fitter.model(self._candidates.specification(*pair)) for pair in pairs)

    @cached_property
    def all_models(self) -> pd.DataFrame:
        """They are too many to fit, and differ from the front's first only in their transforms, and so in their RSS."""
        if (count := self._candidates.models) > MAX_LISTED_MODELS:
            raise InputError(
                f"There are {count:,} models, and at most {MAX_LISTED_MODELS:,} can be listed. "
                "Use `front`, or `best('r2', count)` for the top of the list."
            )
        choices, anchor, speller = search.all_choices(self.problem), self.models[0], self.fitter.speller
        unexplained, aic = self._search.figures(choices, anchor)
        sample, terms, listed, gain = anchor.sample, self._candidates.terms, choices.tolist(), aic - anchor.aic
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
            "bic_search": anchor.bic + gain + math.log(anchor.estimator.observations(sample)) * curved.sum(axis=1),
            "transforms": [dict(names[index] for index in choice) for choice in listed],
            **dict(zip(("delta_aic", "akaike_weight"), akaike_weights(aic), strict=True)),
            **({"aic_original": anchor.aic_original + gain} if anchor.response_transform else {}),
        }
        frame = pd.DataFrame(columns, copy=False)
        return frame.sort_values(["r2", "nonlinearity"], ascending=[False, True], kind="stable", ignore_index=True)

    @property
    def has_cloud(self) -> bool:
        """Mixed models are ranked by their likelihood, so that worse ones could lie above the front in R²."""
        if self.rows.sample.dependence.random:
            return False
        return self._candidates.models > len(self.models) and self._search.affordable(1, exact=self.exact) > 0

    def cloud(self, limit: int, seed: int) -> pd.DataFrame:
        """The nonlinearity and R² of every model or, when there are more than `limit`, of a seeded sample."""
        choices = search.sample_choices(self.problem, self._search.affordable(limit, exact=self.exact), seed)
        r2 = 1 - self._search.figures(choices, self.models[0])[0]
        nonlinearity = self.problem.nonlinearity[choices].max(axis=1, initial=0)
        return pd.DataFrame({"nonlinearity": nonlinearity, "r2": r2}).dropna()


def figures_of(comparison: Comparison) -> dict[str, Any]:
    return {name: comparison.own(name) for name in ("formula", *comparison.models[0].figures)}


def akaike_frame(comparison: Comparison, **more: Any) -> pd.DataFrame:
    columns = figures_of(comparison) | more
    columns["delta_aic"], columns["akaike_weight"] = comparison.weighed("aic")
    if any(model.response_transform for model in comparison.models):
        columns["aic_original"] = comparison.own("aic_original")
    return pd.DataFrame(columns, copy=False)
