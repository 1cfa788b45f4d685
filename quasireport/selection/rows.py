"""The rows that a procedure runs on: as they are, and in the reduced forms that its searches need.

Whatever depends on the predictors alone is kept apart from the response. Another scale of the response, or another
bootstrap replicate, then costs one product of a matrix and a vector.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np
from scipy.linalg import qr

from quasireport.arrays import Floats, Ints
from quasireport.families.common.correlation import Correlation
from quasireport.families.common.fit import Solution
from quasireport.families.common.projection import Orthonormal, Projection, root_weights, weighed
from quasireport.families.family import Family
from quasireport.families.mixed.family import SharedErrors
from quasireport.sample import Response, Sample
from quasireport.search import Problem, block_rows, triangular_factor
from quasireport.selection.candidate_curves import CandidateCurves
from quasireport.selection.thinning import LARGE, thinned_positions
from quasireport.terms.candidates import Candidates
from quasireport.terms.design import Basis
from quasireport.terms.interaction import MainEffect, columns_of
from quasireport.terms.specification import Specification

Kept = TypeVar("Kept")

MOST_CELLS_KEPT = 2**25
_MOST_BASIS_CELLS, _MOST_CELLS_AT_ONCE = 2**22, 2**18
_SOLUTIONS_KEPT = 12
_MOST_WHITENED_ROWS = 100_000
_FEWEST_DESIGNS, _MOST_DESIGNS, _MOST_DESIGN_CELLS = 6, 40, 2**24
# A design with fewer columns is factored at once as quickly as in parts.
_WIDE = 40
# With more factors than this, two designs seldom have the same set, so the set is not factored by itself.
_FEW_FACTORS = 6


class Memo(dict[Any, Any]):
    """Results by key. It travels to another process empty."""

    def get_or_make(self, key: Any, make: Callable[[], Kept]) -> Kept:
        found = self.get(key)
        return self.setdefault(key, make()) if found is None else found

    def recent(self, key: Any, make: Callable[[], Kept], most: int) -> Kept:
        """The same, but only the `most` that were asked for last are kept."""
        found = self.pop(key, None)
        self[key] = found = make() if found is None else found
        for old in list(self)[:-most]:
            self.pop(old, None)
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()


class Rows:
    """A sample as a least-squares problem, after any robustness weights and any whitening of correlated errors."""

    def __init__(
        self, sample: Sample, robustness: Floats | None = None, correlation: Correlation | SharedErrors | None = None
    ) -> None:
        self.sample, self.robustness, self.correlation = sample, robustness, correlation
        self.memo = Memo()
        """Results that depend on the response."""
        self.shared = Memo()
        """Results that depend on the predictors alone, which other scales and bootstrap replicates share."""
        self._bases, self._redrawn = Memo(), False
        self._unwhitened: Rows | None = None
        self.pilots: list[Any] | None = None
        """Working rows of the same predictors, whose cross-products may be borrowed. None forbids it."""

    def __len__(self) -> int:
        return len(self.sample)

    @property
    def count(self) -> float:
        """The effective number of rows, where a down-weighted one is worth less than a whole one."""
        return self.sample.effective_size if self.robustness is None else float(self.robustness.sum())

    @property
    def multiplicity(self) -> Floats | None:
        """How much each row counts in an average. None means that all count alike."""
        return self.sample.multiplicity if self.robustness is None else self.robustness

    @cached_property
    def weighted(self) -> Sample:
        return self.sample.weighted_by(self.robustness)

    def _with_response(self, sample: Sample, *, redrawn: bool) -> "Rows":
        rows = Rows(sample, self.robustness, self.correlation)
        rows.shared, rows._bases, rows._redrawn = self.shared, self._bases, redrawn
        rows._unwhitened, rows.pilots = self._unwhitened, self.pilots
        return rows

    def on_scale(self, response: Response) -> "Rows":
        if response == self.sample.response:
            return self
        return self.memo.get_or_make(
            response, lambda: self._with_response(self.sample.on_scale(response), redrawn=self._redrawn)
        )

    def redrawn(self, sample: Sample) -> "Rows":
        """The same predictors with other outcomes, which are given on some scale."""
        rows = self._with_response(sample.on_scale(self.sample.response), redrawn=True)
        rows.pilots = copy(self.pilots)  # so that no replicate depends on another
        rows.memo[sample.response] = rows._with_response(sample, redrawn=True)
        return rows

    def borrowing(self) -> "Rows":
        """The same rows afresh, for a draw or a fold, whose searches may save work by approximating."""
        rows = Rows(self.sample, self.robustness, self.correlation)
        rows.pilots = []
        return rows

    def take(self, positions: Ints) -> "Rows":
        robustness = None if self.robustness is None else self.robustness[positions]
        rows = Rows(self.sample.take(positions), robustness, self.correlation)
        return rows if self.pilots is None else rows.borrowing()

    def whitened(self, correlation: Correlation | None) -> "Rows":
        """Rows that are whitened for a mixed model stay so, since that is part of the model."""
        if correlation == self.correlation or isinstance(self.correlation, SharedErrors):
            return self
        if correlation is None and self._unwhitened is not None:
            return self._unwhitened.on_scale(self.sample.response)
        rows = Rows(self.sample, self.robustness, correlation)
        rows._unwhitened = self if self.correlation is None else self._unwhitened
        return rows

    def with_shared(self, errors: SharedErrors) -> "Rows":
        """Whitened for a mixed model. Other scales and replicates with the same variances share the columns."""
        kept, most = self.shared.get_or_make("whitened", Memo), max(_MOST_WHITENED_ROWS // len(self), 2)
        first = kept.recent(errors, partial(Rows, self.sample, None, errors), min(most, _MOST_DESIGNS))
        return self.memo.get_or_make(errors, partial(first._with_response, self.sample, redrawn=self._redrawn))

    @property
    def thinned(self) -> "Rows":
        """These rows or, if there are many, a fixed random sample that has every level and every extreme value."""
        if len(self) <= 1.5 * LARGE:
            return self
        first = self.shared.get_or_make("thinned", lambda: self.take(thinned_positions(self.sample)))
        return first.on_scale(self.sample.response)

    def weigh(self, matrix: Floats) -> Floats:
        """The columns times the roots of the weights, and then whitened."""
        matrix = weighed(self.weighted, matrix)
        if isinstance(errors := self.correlation, SharedErrors):
            return self.shared.get_or_make(errors, partial(errors.whitening, self.sample))(matrix)
        return errors.whiten(matrix, self.sample.dependence) if errors else matrix

    @cached_property
    def y(self) -> Floats:
        """The response, centred and weighted."""
        return self.weigh((self.sample.y - self.weighted.y_mean)[:, None])[:, 0]

    def basis(self, design: Basis) -> Floats:
        """The design's matrix. The latest few are kept, so a caller must not change one."""
        kept = self.shared.get_or_make("bases", Memo)
        if sum(matrix.size for matrix in list(kept.values())) > _MOST_BASIS_CELLS:
            kept.clear()
        return kept.get_or_make(design, lambda: design.basis(self.sample.columns, len(self)))

    def centred(self, part: MainEffect) -> Floats:
        """The columns of a term or a factor less their means, unweighted."""
        return self.shared.get_or_make(part, lambda: (raw := columns_of(part, self.sample.columns)) - raw.mean(axis=0))

    def scatter(self, parts: tuple[MainEffect, ...]) -> Floats:
        """The cross-products of the centred columns of these terms or factors."""
        return self.shared.get_or_make(parts, lambda: (own := np.hstack([*map(self.centred, parts)])).T @ own)

    def solution(self, family: Family, design: Basis, near: Solution | None = None) -> Solution:
        """The family's fit of the design. `near` is another fit to start from."""
        kept = self.memo.get_or_make(family, Memo)
        found = kept.recent(design, lambda: family.solve(self.sample, self.basis(design), near), _SOLUTIONS_KEPT)
        self.memo[family, design] = found.family, found.params, found.separation
        return found

    def recalled(self, family: Family, design: Basis) -> Solution | None:
        """A `solution` of any time before, from its coefficients."""
        if family.searched_directly or (known := self.memo.get((family, design))) is None:
            return None
        fitted, params, separation = known
        return Solution(self.sample, fitted, params, self.basis(design) @ params + self.sample.offset, separation)

    def projection(self, design: Basis) -> Projection:
        """The design's least-squares fit. Its factored columns are kept, as replicates choose much the same designs."""

        def projected() -> Projection:
            if design.has_intercept:
                return Projection(self._orthonormal(design), self.y, self.weighted.y_mean)
            return Projection(self._orthonormal(design), self.weigh(self.sample.y[:, None])[:, 0])

        if self.thinned is not self:
            return projected()
        return self.memo.get_or_make("projections", Memo).recent(design, projected, _FEWEST_DESIGNS)

    def _orthonormal(self, design: Basis) -> Orthonormal:
        if self.thinned is not self:
            return self._factored(design)
        room = _MOST_DESIGN_CELLS // (len(self) * getattr(design, "width", 1))
        fewest = _FEWEST_DESIGNS * (2 if self._redrawn else 1)  # replicates run in parallel
        return self._bases.recent(design, partial(self._factored, design), min(max(room, fewest), _MOST_DESIGNS))

    def _factored(self, design: Basis) -> Orthonormal:
        basis = partial(design.basis, self.sample.columns, len(self))
        if isinstance(design, Specification) and self.thinned is self:
            if part := _beginning(design):
                others = [each for each in design.spans if each not in part.spans]
                new = self.weigh(np.vstack([columns_of(each, self.sample.columns).T for each in others]).T)
                places = np.append(0, design.columns_for(*part.spans))
                return self._orthonormal(part).extended(basis, new, places, design.columns_for(*others))
            layout, columns, gram = self.shared.get("pool", (None, None, None))
            if layout and design.spans.keys() <= layout.spans.keys():
                own = np.append(0, layout.columns_for(*design.spans))
                return Orthonormal.factoring(basis, columns.T[own].T, gram[np.ix_(own, own)], intercept=True)
        return Orthonormal.of(matrix := basis(), self.weigh(matrix), intercept=design.has_intercept)

    def _blocks(self, layout: Specification) -> Iterator[Floats]:
        """The weighted columns and then the response, a block of rows at a time. Whitening needs them all at once."""
        at_once = self.correlation or self.sample.dependence.sets is not None
        step = len(self) if at_once else block_rows(layout.width + 1)
        root = root_weights(self.weighted)
        for start in range(0, len(self), step):
            rows = slice(start, min(start + step, len(self)))
            block = np.empty((rows.stop - start, layout.width + 1), order="F")
            layout.basis(self.sample.slice(rows), len(block), out=block[:, :-1])
            block[:, -1] = self.sample.y[rows] - self.weighted.y_mean
            if at_once:
                block = self._weighed_in_place(block)
            elif self.weighted.weights is not None:
                block *= root[rows, None]
            yield block

    def _columns(self, layout: Specification) -> Floats:
        return self._weighed_in_place(layout.basis(self.sample.columns, len(self)))

    def _weighed_in_place(self, matrix: Floats) -> Floats:
        """A few columns at a time, since whitening makes several copies."""
        step = max(_MOST_CELLS_AT_ONCE // len(matrix), 1)
        for start in range(0, matrix.shape[1], step):
            matrix[:, start : start + step] = self.weigh(matrix[:, start : start + step])
        return matrix

    def factor(self, layout: Specification) -> Floats:
        """The triangular factor of the columns and the response, in one pass."""
        return triangular_factor(self._blocks(layout))

    def problem(self, candidates: Candidates) -> Problem:
        """The contest of these candidates, after which a search no longer depends on the number of rows."""

        def reduced() -> Problem:
            blocks = [len(factor.levels) - 1 for factor in candidates.factors]
            blocks += [len(candidates.held)] if candidates.held else []
            reusable = self._redrawn and not candidates.held
            factor = self._refactored(candidates) if reusable else self.factor(candidates.layout)
            size = self.sample.effective_size
            return Problem(factor, np.array(blocks, np.int64), candidates.variable, candidates.nonlinearity, size)

        return self.memo.get_or_make(candidates, reduced)

    def _refactored(self, candidates: Candidates) -> Floats:
        q, r = self.shared.get_or_make(candidates, lambda: qr(self._columns(candidates.layout), mode="economic"))
        along = self.y @ q
        return np.block([[r, along[:, None]], [np.zeros(r.shape[1]), np.linalg.norm(self.y - q @ along)]])

    def gram(self, curves: CandidateCurves) -> Floats:
        """The cross-products of the candidate curves' columns."""
        Rows.products(self, curves)  # whose pass over the rows gives these too
        return self.shared[curves, "products"]

    def products(self, curves: CandidateCurves) -> Floats:
        """Those of the response with them, and with itself."""
        layout, key = curves.layout, (curves, "products")

        def of_response() -> Floats:
            if len(self) * layout.width <= MOST_CELLS_KEPT:
                columns = self.shared.get_or_make(curves, lambda: self._columns(layout))
                self.shared["pool"] = layout, columns, self.shared.get_or_make(key, lambda: columns.T @ columns)
                return np.append(self.y @ columns, self.y @ self.y)
            if key in self.shared:
                return reduce(np.add, (block[:, -1] @ block for block in self._blocks(layout)))
            whole = reduce(np.add, (block.T @ block for block in self._blocks(layout)))
            self.shared[key] = whole[:-1, :-1]
            return whole[-1]

        return self.memo.get_or_make(key, of_response)

    def kept_with_products(self, curves: CandidateCurves) -> Memo:
        """For what follows from the `gram` alone."""
        return self.shared


def _beginning(design: Specification) -> Specification | None:
    """A large part of a wide design that other designs are likely to share, and so is factored only once."""
    if design.interactions and design.width > _WIDE:
        return Specification(design.terms, design.factors, design.interactions[:-1])
    factors = Specification((), design.factors)
    return factors if design.terms and factors.width > _WIDE and len(design.factors) <= _FEW_FACTORS else None
