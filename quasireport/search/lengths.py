"""A good model of every length, without proof, when a predictor's options are sets of columns.

This is a floating search. The best model known at each length is extended by any option of an absent predictor, both
as it is and without each of its own predictors in turn. That tries every addition, removal, change of curve and
exchange of predictors, and each result competes at its own length. The search ends when no length improves.
A model of many predictors is tried only without its weakest few.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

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
class OptionColumns:
    """Each option's columns, and their arrangement for scoring, which every search among them shares."""

    each: list[list[int]]
    response: int
    """The number of the response's column, which is the last."""

    @cached_property
    def by_width(self) -> list[tuple[Ints, Ints]]:
        """Options of about one width are scored together: their numbers, and their columns and then the response.

        A narrower factor is filled up by repeating its columns.
        """
        widths = [n if n <= _WIDEST_CURVE else 2 ** (n - 1).bit_length() for n in map(len, self.each)]
        groups = []
        for width in sorted({*widths}):
            options = np.flatnonzero(np.array(widths) == width)
            columns = [[*(self.each[option] * 2)[:width], self.response] for option in options]
            groups.append((options, np.array(columns, dtype=np.int64)))
        return groups

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, list[Ints]]:
        """Curves share most of their columns, so each pair of them is worked out once.

        These are the pairs' two columns, and for each width the pairs that fill its blocks.
        """
        count, narrow = self.response + 1, [c.T for _, c in self.by_width if c.shape[1] <= _WIDEST_CURVE + 1]
        codes = [np.minimum(own, own[:, None]) * count + np.maximum(own, own[:, None]) for own in narrow]
        pairs = np.unique(np.concatenate([each.ravel() for each in codes]))
        return *np.divmod(pairs, count), [pairs.searchsorted(each) for each in codes]

    @cached_property
    def widths(self) -> Ints:
        return np.array([*map(len, self.each)])


@dataclass(frozen=True, eq=False)
class LengthSearch:
    """O options of G predictors. A predictor's options are adjacent, and the first is to leave it out."""

    correlations: Floats
    """Of the columns. A last row and column stand for the response, and are not read."""
    response: Floats
    """Its correlations with the columns and itself."""
    columns: OptionColumns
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
        if (required := np.isinf(self.penalties[self.first_options])).sum() > _MANY_PREDICTORS:
            leaders.append(tuple((self.first_options + required).tolist()))  # their weakest few would not lead there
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
        used = [column for option in picks for column in self.columns.each[option]]
        inverse = np.linalg.inv(self.correlations[np.ix_(used, used)] + _SMALLEST_PIVOT * np.eye(len(used)))
        slopes, worth, stop = inverse @ self.response[used], [], 0
        rss = max(1 - slopes @ self.response[used], _SMALLEST_RSS)
        for option, absent in zip(picks, self.first_options, strict=True):
            own = slice(stop, stop := stop + len(self.columns.each[option]))
            lost = slopes[own] @ np.linalg.solve(inverse[own, own], slopes[own]) if option != absent else 0.0
            saved = self.penalties[option] - self.penalties[absent]
            loss = self.rows * np.log1p(np.abs(lost) / rss) - saved
            worth.append(loss / (self.terms[option] or 1) if lost else np.inf)
        return worth

    @cached_property
    def _owners(self) -> Ints:
        return np.searchsorted(self.first_options, np.arange(len(self.terms)), "right") - 1

    @cached_property
    def _pair_correlations(self) -> Floats:
        return self._between(*self.columns.pairs[:2])

    def _between(self, first: Ints, second: Ints) -> Floats:
        last = len(self.response) - 1
        among = np.where(second == last, self.response[first], self.correlations[first, second])
        return np.where(first == last, self.response[second], among)

    def _around(self, base: Picks) -> list[tuple[int, float, Picks]]:
        """For each length, the best model that adds at most one predictor to `base`."""
        picks, used = np.array(base, np.int64), [column for option in base for column in self.columns.each[option]]
        rows = self.correlations[used]
        rows[:, -1] = self.response[used]
        root = np.linalg.cholesky(rows[:, used] + _SMALLEST_RSS * np.eye(len(used)))
        explained = np.ascontiguousarray(solve_triangular(root, rows, lower=True, check_finite=False).T)
        own = self.penalties[picks]
        paid = np.where(lacking := np.isinf(own), 0.0, own).sum()
        others = np.where(lacking.sum() > lacking, np.inf, paid)  # only one predictor that must be kept can come back
        scores = self.penalties + np.where(picks == self.first_options, others, np.inf)[self._owners]
        scores += self.size_penalties.take(len(used) + 1 + self.columns.widths, mode="clip")
        (first, second, places), correlations = self.columns.pairs, self._pair_correlations
        pairs = correlations - np.einsum("pk,pk->p", explained.take(first, axis=0), explained.take(second, axis=0))
        for (options, columns), place in zip_longest(self.columns.by_width, places):
            if place is not None:
                left = _left_by_curves(pairs.take(place))
            else:
                allowed = np.isfinite(scores[options])
                options, columns, along = options[allowed], columns[allowed], explained[columns[allowed]]
                blocks = self._between(columns[:, :, None], columns[:, None])
                left = _left_by_factors(blocks - along @ along.swapaxes(1, 2))
            scores[options] += self.rows * np.log(np.maximum(left, _SMALLEST_RSS))
        found = []
        for added in np.flatnonzero(np.bincount(self.terms)).tolist():
            option = int((alike := np.where(self.terms == added, scores, np.inf)).argmin())
            group = self._owners[option]
            found.append(
                (int(self.terms[picks].sum()) + added, alike[option], (*base[:group], option, *base[group + 1 :]))
            )
        return found


def _left_by_factors(blocks: Floats) -> Floats:
    """What each Gram matrix's columns leave of its last."""
    ridge = 100 * _SMALLEST_PIVOT * np.eye(blocks.shape[1] - 1)
    slopes = np.linalg.solve(blocks[:, :-1, :-1] + ridge, blocks[:, :-1, -1:])
    return (blocks[:, -1:, -1:] - blocks[:, -1:, :-1] @ slopes).ravel()


def _left_by_curves(blocks: Floats) -> Floats:
    """The same for many small matrices, which lie along the last axis. Infinite for one with a redundant column."""
    independent = np.ones(blocks.shape[2], dtype=bool)
    while len(blocks) > 1:
        independent &= blocks[0, 0] > _SMALLEST_PIVOT
        blocks = blocks[1:, 1:] - blocks[1:, :1] * (blocks[:1, 1:] / np.where(independent, blocks[0, 0], np.inf))
    return np.where(independent, blocks[0, 0], np.inf)
