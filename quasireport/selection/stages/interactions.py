"""The stage that adds interactions, one at a time, where they are worth their penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, combinations, compress

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.term import Term
from quasireport.families.common.projection import Projection
from quasireport.models.choice import Step
from quasireport.selection.policy import Policy
from quasireport.selection.procedure import Selection
from quasireport.selection.rows import Rows
from quasireport.selection.scoring import aicc_corrections, loo_errors, paired_gain
from quasireport.terms.design import Basis
from quasireport.terms.interaction import Interaction, MainEffect, products, variable_of, width_of
from quasireport.terms.specification import Specification

# The number of pairs grows as the square of the predictors, so only this many of the strongest are paired.
_STRONGEST = 8


@dataclass(frozen=True)
class Interactions:
    """An interaction must be worth its penalty, and must clearly lower the leave-one-out error.

    Each is a step with the outcome 'added', its two variables, and the share of that error that it removes. If there
    is none, the outcome is 'none'. The result is not proven.
    """

    policy: Policy
    barred: frozenset[str] = frozenset()
    """Predictors that may not interact."""

    def __call__(self, selection: Selection) -> Selection:
        return wider[-1] if (wider := self.each(selection)) else selection.noting("interactions", "none")

    def each(self, selection: Selection) -> list[Selection]:
        """The model after each interaction that is added."""

        def added() -> list[tuple[Basis, float, tuple[Step, ...]]]:
            # A whole selection in its own rows' memo would be a cycle, which keeps every replicate in memory.
            return [(s.design, s.penalty, s.trace) for s in self._added(replace(selection, penalty=0.0, trace=()))]

        return [
            replace(selection, design=design, penalty=selection.penalty + penalty, trace=(*selection.trace, *trace))
            for design, penalty, trace in selection.rows.memo.get_or_make((self, selection.design), added)
        ]

    def _added(self, selection: Selection) -> Iterator[Selection]:
        rows, count = selection.rows.thinned, selection.rows.count
        fit, policy = rows.projection(selection.design), self.policy
        pairs, columns, tried = _candidates(rows, selection.specification, fit, self.barred, policy)
        unit, predictors = policy.bic_unit(count), len(rows.sample.predictors)
        whole = policy.rows_for_shares(count, 1 - fit.rss / max(float(rows.y @ rows.y), 1e-300), predictors)
        choosing = policy.pair_search_penalty * math.log(max(tried, 1)) * max(count / policy.enough_rows, 1)
        sizes = aicc_corrections(count, selection.specification.width + sum(pair.width for pair in pairs))
        for _ in range(min(policy.most_interactions, len(pairs))):
            if fit.rss <= 1e-12 * (rows.y @ rows.y):  # a perfect fit, up to rounding
                break
            design, widths = selection.specification, np.array([pair.width for pair in pairs])
            penalties = np.maximum(policy.interaction_penalty * unit * widths + choosing, policy.further_share * whole)
            penalties += sizes[design.width + widths] - sizes[design.width]
            scores = count * np.log(_shares_left(fit, columns)) + penalties
            if not scores[best := int(scores.argmin())] < 0:
                break
            pair = pairs.pop(best)
            del columns[best]
            wider = replace(design, interactions=(*design.interactions, pair))
            refit, clusters = rows.projection(wider), rows.sample.dependence.clusters
            gain, error = paired_gain(fit.loo_residuals**2, refit.loo_residuals**2, clusters)
            if not gain > max(policy.interaction_gain, policy.interaction_errors * error):
                break
            # Taken back from another scale, a product can put a far row much further off than it seems here.
            checked = policy.interaction_in_own_units and rows.sample.response.transformed
            if checked and paired_gain(loo_errors(rows, design) ** 2, loo_errors(rows, wider) ** 2).share < 0:
                break
            selection, fit = replace(selection, design=wider, penalty=selection.penalty + float(penalties[best])), refit
            selection = selection.noting("interactions", "added", variables=pair.variables, value=gain, spent=1.0)
            yield selection


def _candidates(
    rows: Rows, design: Specification, fit: Projection, barred: frozenset[str], policy: Policy
) -> tuple[list[Interaction], list[Floats], int]:
    """The candidate pairs, their weighted columns, and how many pairs there were to choose from."""
    predictors: list[tuple[MainEffect, ...]] = [*((factor,) for factor in design.factors), *design.curves.values()]
    strength = {
        parts[0]: float((own := fit.params[design.columns_for(*parts)]) @ rows.scatter(parts) @ own)
        for parts in predictors
        if width_of(parts[0]) <= policy.interaction_columns and variable_of(parts[0]) not in barred
    }
    strongest = sorted(strength, key=lambda part: -strength[part])[:_STRONGEST]
    centred = {part: rows.centred(part) for part in strength if part in strongest}
    every = [Interaction(*pair) for pair in combinations(sorted(centred, key=lambda p: isinstance(p, Term)), 2)]
    columns = {p: products(centred[p.first], centred[p.second]) for p in every if p.width <= policy.interaction_columns}
    sturdy: dict[Interaction, bool] = rows.shared.get_or_make(("sturdy", policy), dict)
    if new := {pair: block.T for pair, block in columns.items() if pair not in sturdy}:
        shares = policy.share_of_few_rows(np.concatenate([*new.values()]).T)
        edges = list(accumulate(map(len, new.values()), initial=0))[:-1]
        sturdy |= dict(zip(new, np.maximum.reduceat(shares, edges) < policy.leverage_limit, strict=True))
    kept = [(pair, block) for pair, block in columns.items() if sturdy[pair]]
    return [pair for pair, _ in kept], [rows.weigh(block) for _, block in kept], len(every)


def _shares_left(fit: Projection, candidates: list[Floats]) -> Floats:
    """The share of the RSS that is left with each set of columns added. 1 if the model determines some of them."""
    widths, gains = np.array([block.shape[1] for block in candidates]), np.zeros(len(candidates))
    for width in set(widths.tolist()):
        blocks = np.array([block.T for block in compress(candidates, widths == width)])
        along = fit.columns.coordinates(blocks.reshape(-1, blocks.shape[2]).T).T.reshape(len(blocks), width, -1)
        whole = blocks @ blocks.mT
        sizes, axes = np.linalg.eigh(whole - along @ along.mT)
        sizes[sizes[:, 0] <= 1e-8 * whole.trace(axis1=1, axis2=2)] = np.inf
        gains[widths == width] = (((blocks @ fit.residuals)[:, None] @ axes)[:, 0] ** 2 / sizes).sum(axis=1)
    return np.maximum(1 - gains / fit.rss, 1e-12)
