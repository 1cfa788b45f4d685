"""A good model of every length, without proof, when a predictor's options are sets of columns.

This is a floating search. The best model known at each length is extended by any option of an absent predictor, both
as it is and without each of its own predictors in turn. That tries every addition, removal, change of curve and
exchange of predictors, and each result competes at its own length. The search ends when no length improves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from quasireport.arrays import Floats, Ints

# A column that the others leave less than this share of its sum of squares is redundant.
_SMALLEST_PIVOT = 1e-10
# Below this share of the response's sum of squares, a Gram matrix cannot tell one residual from another.
_SMALLEST_RSS = 1e-12
_TIE = 1e-8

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

    def best(self, longest: int) -> dict[int, tuple[float, Picks]]:
        """By length: the least rows · ln(1 − R²) + penalties that was found, and its model."""
        kept = np.isinf(self.penalties[self.first_options])
        found: dict[int, tuple[float, Picks]] = {}
        bases, tried = self._bases(tuple((self.first_options + kept).tolist())), set[Picks]()
        while bases:
            for base in bases:
                for length, score, picks in self._around(base):
                    if 0 < length <= longest and score < found.get(length, (np.inf,))[0] - _TIE:
                        found[length] = score, picks
            tried.update(bases)
            bases = sorted({base for _, picks in found.values() for base in self._bases(picks)} - tried)
        return dict(sorted(found.items()))

    def _bases(self, picks: Picks) -> list[Picks]:
        """The model, and the model without each of its predictors."""
        without = ((*picks[:g], absent, *picks[g + 1 :]) for g, absent in enumerate(self.first_options.tolist()))
        return [*dict.fromkeys([picks, *without])]

    @cached_property
    def _owners(self) -> Ints:
        return np.searchsorted(self.first_options, np.arange(len(self.columns)), "right") - 1

    @cached_property
    def _by_width(self) -> list[tuple[Ints, Ints]]:
        """Options with as many columns are scored together: their numbers, and their columns before the response."""
        widths = np.array([*map(len, self.columns)])
        alike = (np.flatnonzero(widths == width) for width in np.unique(widths))
        return [(options, np.array([[*self.columns[option], -1] for option in options])) for options in alike]

    def _around(self, base: Picks) -> list[tuple[int, float, Picks]]:
        """For each length, the best model that adds at most one predictor to `base`."""
        picks, used = np.array(base), [column for option in base for column in self.columns[option]]
        factor = np.linalg.cholesky(self.correlations[np.ix_(used, used)] + _SMALLEST_RSS * np.eye(len(used)))
        explained = solve_triangular(factor, self.correlations[used], lower=True, check_finite=False).T
        others = np.where(np.eye(len(picks), dtype=bool), 0.0, self.penalties[picks]).sum(axis=1)
        scores = self.penalties + np.where(picks == self.first_options, others, np.inf)[self._owners]
        for options, columns in self._by_width:
            options, columns = options[allowed := np.isfinite(scores[options])], columns[allowed]
            along = explained[columns]
            blocks = self.correlations[columns[:, :, None], columns[:, None, :]] - along @ along.swapaxes(1, 2)
            size = self.size_penalties.take(len(used) + columns.shape[1], mode="clip")
            scores[options] += self.rows * np.log(_unexplained(blocks)) + size
        found = []
        for added in np.unique(self.terms).tolist():
            option = int((own := np.where(self.terms == added, scores, np.inf)).argmin())
            group = self._owners[option]
            found.append(
                (int(self.terms[picks].sum()) + added, own[option], (*base[:group], option, *base[group + 1 :]))
            )
        return found


def _unexplained(blocks: Floats) -> Floats:
    """What each Gram matrix's columns leave of its last, by Gaussian elimination. Infinite if one is redundant."""
    independent = np.ones(len(blocks), dtype=bool)
    while blocks.shape[1] > 1:
        independent &= blocks[:, 0, 0] > _SMALLEST_PIVOT
        pivots = np.where(independent, blocks[:, 0, 0], np.inf)[:, None, None]
        blocks = blocks[:, 1:, 1:] - blocks[:, 1:, :1] * blocks[:, :1, 1:] / pivots
    return np.where(independent, np.maximum(blocks[:, 0, 0], _SMALLEST_RSS), np.inf)
