"""The stage that adds interactions, one at a time, where they clearly pay."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, combinations

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.term import Term
from quasireport.families.projection import Projection, paired, ratio
from quasireport.models.choice import Step
from quasireport.selection.prices import size_prices, unit_price
from quasireport.selection.procedure import Selection
from quasireport.selection.rows import Rows
from quasireport.terms.candidate_curves import share_of_few_rows
from quasireport.terms.design import Basis
from quasireport.terms.interaction import Interaction, MainEffect, products, variable_of, width_of
from quasireport.terms.specification import Specification

_MOST = 3
# Only the strongest predictors are paired, and only in ways that a reader can take in.
_STRONGEST, _MOST_LEVELS, _MOST_COLUMNS = 8, 7, 8
_MOST_IN_A_FEW_ROWS = 0.5
_LEAST_GAIN = 0.01
_TRIES = 2


@dataclass(frozen=True)
class Interactions:
    """An interaction must earn its price, and lower the leave-one-out error by 1% and by a standard error.

    Each is a step with the outcome 'added', its two variables, and the share of that error that it removes. If there
    is none, the outcome is 'none'. The result is not proven.
    """

    shadows: frozenset[str] = frozenset()
    """Predictors that may not interact."""

    def __call__(self, selection: Selection) -> Selection:
        def added() -> tuple[Basis, float, tuple[Step, ...]]:
            # Not the selection itself: its rows would then refer to themselves, and every draw would stay in memory.
            found = self._added(replace(selection, price=0.0, trace=()))
            return found.design, found.price, found.trace

        design, price, trace = selection.rows.memo.get_or_make((self, selection.design), added)
        return replace(selection, design=design, price=selection.price + price, trace=(*selection.trace, *trace))

    def _added(self, selection: Selection) -> Selection:
        rows, count, start = selection.rows.thinned, selection.rows.count, selection
        fit = rows.projection(selection.design)
        pairs, columns, tried = _candidates(rows, selection.specification, fit, self.shadows)
        # Choosing among many pairs is charged for as in the risk inflation criterion.
        choosing = 2 * math.log(max(tried, 1)) * unit_price(count) / unit_price(min(count, 5_000))
        sizes = size_prices(count, selection.specification.width + _MOST * _MOST_COLUMNS)
        while pairs and len(selection.specification.interactions) < _MOST and fit.rss > 1e-12 * (rows.y @ rows.y):
            design = selection.specification
            prices = [unit_price(count) * p.width + choosing + sizes[design.width + p.width] for p in pairs]
            prices = np.array(prices) - sizes[design.width]
            scores = count * np.log(_shares_left(fit, columns)) + prices
            for best in np.argsort(scores, kind="stable")[:_TRIES]:
                if not scores[best] < 0:
                    continue
                wider = replace(design, interactions=(*design.interactions, pairs[best]))
                before, after = paired(fit.loo_residuals**2, (refit := rows.projection(wider)).loo_residuals ** 2)
                clusters = rows.sample.dependence.clusters
                gain, error = ratio(before - after, before, None if clusters is None else clusters[~fit.columns.sole])
                if gain > max(_LEAST_GAIN, error):
                    selection = replace(selection, design=wider, price=selection.price + float(prices[best]))
                    selection = selection.noting(
                        "interactions", "added", variables=pairs[best].variables, value=gain, spent=1.0
                    )
                    fit = refit
                    del pairs[best], columns[best]
                    break
            else:
                break
        return selection.noting("interactions", "none") if selection is start else selection


def _candidates(
    rows: Rows, design: Specification, fit: Projection, barred: frozenset[str]
) -> tuple[list[Interaction], list[Floats], int]:
    """The pairs worth a look, their weighed columns, and how many pairs there were to choose from."""
    predictors: list[tuple[MainEffect, ...]] = [*((factor,) for factor in design.factors), *design.curves.values()]
    strength = {
        parts[0]: float((own := fit.params[design.columns_for(*parts)]) @ rows.scatter(parts) @ own)
        for parts in predictors
        if width_of(parts[0]) < _MOST_LEVELS and variable_of(parts[0]) not in barred
    }
    strongest = sorted(strength, key=lambda part: -strength[part])[:_STRONGEST]
    centred = {part: rows.centred(part) for part in strength if part in strongest}
    every = [Interaction(*pair) for pair in combinations(sorted(centred, key=lambda p: isinstance(p, Term)), 2)]
    columns = {p: products(centred[p.first], centred[p.second]) for p in every if p.width <= _MOST_COLUMNS}
    sturdy: dict[Interaction, bool] = rows.shared.get_or_make("sturdy", dict)
    if new := [pair for pair in columns if pair not in sturdy]:
        shares = share_of_few_rows(np.vstack([columns[pair].T for pair in new]).T)
        edges = list(accumulate((pair.width for pair in new[:-1]), initial=0))
        sturdy |= dict(zip(new, np.maximum.reduceat(shares, edges) < _MOST_IN_A_FEW_ROWS, strict=True))
    pairs = [pair for pair in columns if sturdy[pair]]
    return pairs, [rows.weigh(columns[pair]) for pair in pairs], len(every)


def _shares_left(fit: Projection, candidates: list[Floats]) -> Floats:
    """The share of the RSS that is left with each set of columns added. 1 if the model determines some of them."""
    columns, shares, start = np.vstack([block.T for block in candidates]).T, [], 0
    along, slopes = fit.columns.coordinates(columns), fit.residuals @ columns
    for block in candidates:
        own, start = slice(start, start + block.shape[1]), start + block.shape[1]
        whole = block.T @ block
        left = whole - along[:, own].T @ along[:, own]
        sizes, axes = (left[0], np.ones((1, 1))) if len(left) == 1 else np.linalg.eigh(left)
        gain = ((slopes[own] @ axes) ** 2 / sizes).sum() if sizes[0] > 1e-8 * whole.trace() else 0.0
        shares.append(max(1 - gain / fit.rss, 1e-12))
    return np.array(shares)
