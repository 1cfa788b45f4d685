"""A good model of every length, without proof, when a predictor's options are sets of columns.

This is a floating search. The best model known at each length is extended by any option of an absent predictor, both
as it is and without each of its own predictors in turn. That tries every addition, removal, change of curve and
exchange of predictors, and each result competes at its own length. The search ends when no length improves.
A model of many predictors is tried only without its weakest few.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from quasireport.arrays import Floats, Ints

# A column that the others leave less than this share of its sum of squares is redundant.
_SMALLEST_PIVOT = 1e-10
# Below this share of the response's sum of squares, a Gram matrix cannot tell one residual from another.
_SMALLEST_RSS = 1e-12
_TIE = 1e-8
_MANY_PREDICTORS, _WEAKEST = 8, 2
# Options of more columns than this are factors, which may lack a level in these rows and are none the worse for it.
_WIDEST_CURVE = 4

Picks = tuple[int, ...]
"""An option for each predictor."""


@dataclass(frozen=True, eq=False)
class LengthSearch:
    """O options of G predictors. A predictor's options are adjacent, and the first is to leave it out."""

    correlations: Floats
    """Of the columns and, last, the response."""
    columns: list[list[int]]
    """(O,) Of each option."""
    first_options: Ints
    """(G,)"""
    terms: Ints
    """(O,) What each option adds to a model's length."""
    penalties: Floats
    """(O,) Infinity bars an option, and so keeps a predictor if it stands at the first."""
    size_penalties: Floats
    """By the number of coefficients, with the intercept."""
    rows: float
    _neighbours: dict[Picks, list[tuple[int, float, Picks]]] = field(default_factory=dict)
    """What `_around` has found, since searches of neighbouring lengths pass through the same models."""

    def best(self, lengths: range, near: Picks) -> dict[int, tuple[float, Picks]]:
        """By length: the least rows · ln(1 − R²) + penalties that was found from `near`, and its model."""
        kept = np.isinf(self.penalties[self.first_options]) & (near == self.first_options)
        found: dict[int, tuple[float, Picks]] = {}
        leaders, seen, tried = [tuple((near + kept).tolist())], set[Picks](), set[Picks]()
        while leaders:
            seen.update(leaders)
            bases = sorted({base for picks in leaders for base in self._bases(picks)} - tried)
            tried.update(bases)
            self._neighbours.update({base: self._around(base) for base in bases if base not in self._neighbours})
            for length, score, picks in (each for base in bases for each in self._neighbours[base]):
                if length in lengths and score < found.get(length, (np.inf,))[0] - _TIE:
                    found[length] = score, picks
            leaders = [picks for _, picks in found.values() if picks not in seen]
        return dict(sorted(found.items()))

    def _bases(self, picks: Picks) -> list[Picks]:
        """The model, and the model without each of its predictors."""
        present = np.flatnonzero(picks != self.first_options).tolist()
        if len(present) > _MANY_PREDICTORS:
            present = sorted(present, key=self._worth(picks).__getitem__)[:_WEAKEST]
        return [picks, *((*picks[:g], int(self.first_options[g]), *picks[g + 1 :]) for g in present)]

    def _worth(self, picks: Picks) -> list[float]:
        """For each predictor, what the score would lose without it, for each of its terms."""
        used = [column for option in picks for column in self.columns[option]]
        inverse = np.linalg.inv(self.correlations[np.ix_(used, used)] + _SMALLEST_PIVOT * np.eye(len(used)))
        slopes, worth, stop = inverse @ self.correlations[used, -1], [], 0
        rss = max(1 - slopes @ self.correlations[used, -1], _SMALLEST_RSS)
        for option, absent in zip(picks, self.first_options, strict=True):
            own = slice(stop, stop := stop + len(self.columns[option]))
            lost = slopes[own] @ np.linalg.solve(inverse[own, own], slopes[own]) if option != absent else 0.0
            saved = self.penalties[option] - self.penalties[absent]
            worth.append(
                (self.rows * np.log1p(abs(lost) / rss) - saved) / max(self.terms[option], 1) if lost else np.inf
            )
        return worth

    @cached_property
    def _owners(self) -> Ints:
        return np.searchsorted(self.first_options, np.arange(len(self.columns)), "right") - 1

    @cached_property
    def _by_width(self) -> list[tuple[Ints, Ints, Floats]]:
        """Options of about one width are scored together: their numbers, their columns and their correlations.

        The response comes last. A narrower factor is filled up by repeating its columns.
        """
        widths = [n if n <= _WIDEST_CURVE else 2 ** (n - 1).bit_length() for n in map(len, self.columns)]
        groups = []
        for width in sorted({*widths}):
            options = np.flatnonzero(np.array(widths) == width)
            columns = np.array([[*np.resize(self.columns[option], width), -1] for option in options], dtype=np.int64)
            groups.append((options, columns, self.correlations[columns[:, :, None], columns[:, None, :]]))
        return groups

    @cached_property
    def _widths(self) -> Ints:
        return np.array([*map(len, self.columns)])

    def _around(self, base: Picks) -> list[tuple[int, float, Picks]]:
        """For each length, the best model that adds at most one predictor to `base`."""
        picks, used = np.array(base), [column for option in base for column in self.columns[option]]
        factor = np.linalg.cholesky(self.correlations[np.ix_(used, used)] + _SMALLEST_RSS * np.eye(len(used)))
        explained = solve_triangular(factor, self.correlations[used], lower=True, check_finite=False).T
        own = self.penalties[picks]
        paid = np.where(lacking := np.isinf(own), 0.0, own).sum()
        others = np.where(lacking.sum() > lacking, np.inf, paid)  # only one predictor that must be kept can come back
        scores = self.penalties + np.where(picks == self.first_options, others, np.inf)[self._owners]
        scores += self.size_penalties.take(len(used) + 1 + self._widths, mode="clip")
        for options, columns, blocks in self._by_width:
            if (allowed := np.isfinite(scores[options])).any():
                along = explained[columns[allowed]]
                left = _unexplained(blocks[allowed] - along @ along.swapaxes(1, 2))
                scores[options[allowed]] += self.rows * np.log(np.maximum(left, _SMALLEST_RSS))
        found = []
        for added in np.unique(self.terms).tolist():
            option = int((alike := np.where(self.terms == added, scores, np.inf)).argmin())
            group = self._owners[option]
            found.append(
                (int(self.terms[picks].sum()) + added, alike[option], (*base[:group], option, *base[group + 1 :]))
            )
        return found


def _unexplained(blocks: Floats) -> Floats:
    """What each Gram matrix's columns leave of its last. Infinite for a curve with a redundant column."""
    if (width := blocks.shape[1] - 1) > _WIDEST_CURVE:
        slopes = np.linalg.solve(blocks[:, :-1, :-1] + 100 * _SMALLEST_PIVOT * np.eye(width), blocks[:, :-1, -1:])
        return (blocks[:, -1:, -1:] - blocks[:, -1:, :-1] @ slopes).ravel()
    independent = np.ones(len(blocks), dtype=bool)
    while blocks.shape[1] > 1:
        independent &= blocks[:, 0, 0] > _SMALLEST_PIVOT
        pivots = np.where(independent, blocks[:, 0, 0], np.inf)[:, None, None]
        blocks = blocks[:, 1:, 1:] - blocks[:, 1:, :1] * blocks[:, :1, 1:] / pivots
    return np.where(independent, blocks[:, 0, 0], np.inf)
