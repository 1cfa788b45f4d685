"""The exact likelihood of which rows of each matched set are its cases, given how many are.

Give each row a probability q = expit(η + c), with any c for its set. The likelihood is the chance of the observed
outcomes over the chance of that many cases. The latter is one coefficient of the product of (1 − q + q z), which a
discrete Fourier transform picks out. With c chosen so that the set expects its own number of cases, that chance is
not small, and a few roots of unity give it to rounding.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit

from quasireport.arrays import Floats, Ints

_MOST_CENTRING_STEPS = 500


class MatchedSets:
    """A set with only cases, or with none, says nothing. Its rows are expected to be just what they are."""

    def __init__(self, codes: Ints, cases: Floats) -> None:
        self.observed, self.weights = cases, np.ones(len(cases))
        sizes, counts = np.bincount(codes), np.bincount(codes, cases)
        mixed = (counts > 0) & (counts < sizes)
        order = np.argsort(codes, kind="stable")
        self.rows = order[mixed[codes[order]]]
        """The positions of the other sets' rows, set by set."""
        self.sizes, self.cases, self.count = sizes[mixed], counts[mixed], int(np.count_nonzero(sizes))
        self.starts, self.owners = self.sizes.cumsum() - self.sizes, np.repeat(np.arange(mixed.sum()), self.sizes)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """By set, of values in the order of `rows`."""
        return self._members @ values

    @cached_property
    def _members(self) -> csr_array:
        count = len(self.rows)
        return csr_array((np.ones(count), np.arange(count), np.append(self.starts, count)), (len(self.sizes), count))

    @cached_property
    def roots(self) -> np.ndarray:
        """The upper half of the roots of unity. They are odd in number, so that no factor is zero, and so many that a
        count which they cannot tell from the observed one is impossible, or over eight standard deviations away."""
        controls = self.sizes - self.cases
        needed = np.minimum(np.maximum(self.cases, controls) + 1, 8 * np.sqrt(np.minimum(self.cases, controls)) + 9)
        half = math.ceil((needed.max(initial=3) - 1) / 2)
        return np.exp(2j * np.pi * np.arange(half + 1) / (2 * half + 1))

    def centred(self, eta: Floats) -> Floats:
        """The η of `rows`, plus for each set a constant at which it expects about as many cases as it has."""
        wanted, eta = logit(self.cases / self.sizes), eta[self.rows]
        eta = eta + (wanted - self.sums(eta) / self.sizes)[self.owners]
        for _ in range(_MOST_CENTRING_STEPS):
            expected = self.sums(expit(eta))
            if np.abs(expected - self.cases).max(initial=0) < 0.5:
                break
            eta = eta + (wanted - logit((expected / self.sizes).clip(1e-15, 1 - 1e-15)))[self.owners]
        return eta

    def at(self, eta: Floats) -> "Conditional":
        return (OneCase if self.cases.max(initial=0) == 1 else Conditional)(self, eta)

    def draw(self, eta: Floats, random: np.random.Generator) -> Floats:
        """New cases, as many in each set as before. A set is drawn again until it has that many."""
        chances, cases = expit(self.centred(eta)), self.observed.copy()
        wrong = np.ones(len(chances), dtype=bool)
        while wrong.any():
            cases[self.rows[wrong]] = random.random(wrong.sum()) < chances[wrong]
            wrong = (self.sums(cases[self.rows]) != self.cases)[self.owners]
        return cases


class Conditional:
    """The likelihood at one linear predictor, to which each set may add a constant."""

    def __init__(self, sets: MatchedSets, eta: Floats) -> None:
        self.sets, centred = sets, sets.centred(eta)
        self._q, roots = expit(centred), sets.roots
        products = [np.multiply.reduceat(1 + self._q * (z - 1), sets.starts) * z**-sets.cases for z in roots]
        terms = np.array(products) * np.where(roots == 1, 1, 2)[:, None] / (2 * len(roots) - 1)
        chances = terms.real.sum(axis=0).clip(min=1e-300)
        self._shares = terms / chances
        self.by_set = sets.sums(log_expit(centred * (2 * sets.observed[sets.rows] - 1))) - np.log(chances)
        self.log_likelihood = float(self.by_set.sum())

    def _by_root(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each root's share in every set's sum, and the part of every row's factor that stands for a case."""
        for z, shares in zip(self.sets.roots, self._shares, strict=True):
            yield shares, self._q * z / (1 + self._q * (z - 1))

    @cached_property
    def expected(self) -> Floats:
        """Each row's probability of being one of its set's cases."""
        expected, owners = self.sets.observed.copy(), self.sets.owners
        expected[self.sets.rows] = np.clip(sum((shares[owners] * part).real for shares, part in self._by_root()), 0, 1)
        return expected

    def information(self, columns: Floats) -> Floats:
        """Minus the Hessian: over the sets, the covariance of the columns' sums among the cases."""
        sets, own = self.sets, self.expected[self.sets.rows]
        x = columns[sets.rows]
        x = x - (sets.sums(x * own[:, None]) / sets.cases[:, None])[sets.owners]
        pairs = np.zeros((x.shape[1],) * 2)
        # In a set with one case, no two rows are cases together.
        for shares, part in self._by_root() if sets.cases.max(initial=1) > 1 else ():
            sums = sets.sums(x * part[:, None])
            pairs += ((sums.T * shares) @ sums).real
            own = own - (shares[sets.owners] * part**2).real
        return pairs + (x.T * own) @ x

    def scores(self, columns: Floats) -> Floats:
        """A set's score stands in its first row, since the sets are what is independent."""
        sets, scores = self.sets, np.zeros_like(columns)
        scores[sets.rows[sets.starts]] = sets.sums((columns * (sets.observed - self.expected)[:, None])[sets.rows])
        return scores


class OneCase(Conditional):
    """With one case in each set, the likelihood is a multinomial logit's, which is several times quicker."""

    def __init__(self, sets: MatchedSets, eta: Floats) -> None:
        self.sets, self.expected, eta = sets, sets.observed.copy(), eta[sets.rows]
        eta = eta - np.maximum.reduceat(eta, sets.starts)[sets.owners]
        totals = sets.sums(odds := np.exp(eta))
        self.expected[sets.rows] = odds / totals[sets.owners]
        self.by_set = eta[sets.observed[sets.rows] > 0] - np.log(totals)
        self.log_likelihood = float(self.by_set.sum())
