"""A problem reduced to its open decisions.

Whatever is in every model (the intercept, kept factors, kept predictors with one candidate) is projected out. The
remaining columns form *groups*, one for each predictor or factor. A model is a row of *picks*: for each group the
column it uses, or -1. The columns of a *joint* group enter together, and its first column stands for them all.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.search.problem import DEPENDENT, EQUAL_NONLINEARITY, NOISE, Problem, Ranking


class Found(NamedTuple):
    """What an engine found. Residual norms have the length of the centred response as their unit."""

    picks: Ints
    residual_norm: Floats
    nodes: int
    exact: bool = True
    r2_gap: float = 0.0


@dataclass(frozen=True)
class Space:
    problem: Problem
    columns: Floats
    """(K + 1, r) One column of the design in each row, and then the response."""
    starts: Ints
    """(G + 1,) Where each group's columns begin."""
    joint: Bools
    optional: Bools
    nonlinearity: Floats
    """(K,) Of each column."""
    level: Ints
    """(K,) The rank of the L that a column forces on a model, from 0. Equal values share a rank."""
    owner: Ints
    """(G,) The predictor that a group stands for, counting the factors after the numeric ones."""
    origin: Ints
    """(K,) The problem's candidate behind each column."""
    settled: Ints
    """(m + F,) The candidate of each predictor that is not a group, or -1 if it is in no model."""
    fixed_size: int
    """The number of coefficients that every model has."""
    variation: float
    """The response's sum of squares about its mean."""

    @cached_property
    def widths(self) -> Ints:
        """The number of coefficients that each group adds."""
        return np.where(self.joint, np.diff(self.starts), 1)

    def options(self, group: int) -> list[int]:
        start, stop = self.starts[group : group + 2].tolist()
        return [-1] * bool(self.optional[group]) + ([start] if self.joint[group] else list(range(start, stop)))

    def picks(self, choices: Ints, blocks: Bools) -> Ints:
        """The picks of a model, with -1 for a term that is not among the columns."""
        column = np.full(len(self.problem.variable) + 1, -1)
        column[self.origin] = np.arange(len(self.origin))
        picks = np.append(np.where(choices >= 0, column[choices], -1), np.where(blocks, 0, -1))[self.owner]
        return np.where(self.joint & (picks >= 0), self.starts[:-1], picks)

    def ranking(self, outcome: Found) -> Ranking:
        chosen = np.tile(self.settled, (len(outcome.picks), 1))
        chosen[:, self.owner] = np.append(self.origin, -1)[outcome.picks]
        numeric = len(self.settled) - len(self.problem.block_sizes)
        choices = chosen[:, :numeric]
        return Ranking(
            choices=choices,
            blocks=chosen[:, numeric:] >= 0,
            rss=outcome.residual_norm**2 * self.variation,
            nonlinearity=np.append(self.problem.nonlinearity, 0.0)[choices].max(axis=1, initial=0.0),
            exact=outcome.exact,
            r2_gap=outcome.r2_gap,
            nodes=outcome.nodes,
        )


def candidate_ranges(problem: Problem) -> list[range]:
    edges = [0, *np.cumsum(np.bincount(problem.variable)).tolist()]
    return [range(start, stop) for start, stop in pairwise(edges)]


def levels_of(nonlinearity: Floats) -> Ints:
    """Ranks from 0, which is the level of a model without curved terms."""
    order = np.argsort(nonlinearity, kind="stable")
    rising = np.concatenate([[0.0], nonlinearity[order]])
    levels = np.empty(len(order), dtype=np.int64)
    levels[order] = np.cumsum(rising[1:] - rising[:-1] > EQUAL_NONLINEARITY)
    return levels


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def open_decisions(
    problem: Problem,
    keep: Bools | None = None,
    ceiling: float | None = None,
    *,
    distinct: bool = False,
    penalties: Floats | None = None,
) -> Space | None:
    """None when a kept predictor has no candidate under the ceiling. Without `keep`, everything is kept.

    With `distinct`, candidates of one predictor that agree on every row are reduced to the least penalised, and then
    to the straightest. A candidate with an infinite penalty is in no model.
    """
    dummies = int(problem.block_sizes.sum())
    columns, variation = _standardised(problem.factor)
    candidates = columns[dummies:-1]
    nonlinearity = problem.nonlinearity.tolist()
    limit = np.inf if ceiling is None else ceiling + EQUAL_NONLINEARITY
    plainness = list(
        zip([0.0] * len(nonlinearity) if penalties is None else penalties.tolist(), nonlinearity, strict=True)
    )
    ranges = candidate_ranges(problem)
    barred = _repeats(problem, candidates, plainness) if distinct and len(ranges) < len(candidates) else set()
    barred |= {c for c, (penalty, _) in enumerate(plainness) if penalty == np.inf}
    offers = [[c for c in each if nonlinearity[c] <= limit and c not in barred] for each in ranges]
    blocks = [columns[start:stop] for start, stop in pairwise([0, *np.cumsum(problem.block_sizes).tolist()])]
    numeric = len(offers)
    kept = [True] * (numeric + len(blocks)) if keep is None else np.asarray(keep, dtype=bool).tolist()
    if any(must and not offer for must, offer in zip(kept, offers, strict=False)):
        return None

    fixed = [block for block, must in zip(blocks, kept[numeric:], strict=True) if must]
    fixed += [candidates[offer] for must, offer in zip(kept, offers, strict=False) if must and len(offer) == 1]
    basis = orthonormal_basis(np.concatenate([columns[:0], *fixed]))
    _project_out(columns[dummies:], basis)

    # A kept predictor that adds nothing, as a constant one in a resample, holds its straightest term.
    useful = (lengths(candidates) > DEPENDENT).tolist()
    members = [[c for c in offer if useful[c]] for offer in offers]
    settled = np.full(len(kept), -1, dtype=np.int64)
    for index, (must, offer) in enumerate(zip(kept, offers, strict=False)):
        if must and not members[index]:
            settled[index] = min(offer, key=plainness.__getitem__)
    parts = [candidates[[c for each in members for c in each]]]
    for index, block in enumerate(blocks, numeric):
        parts.append(columns[:0] if kept[index] else orthonormal_basis(_project_out(block, basis)))
        members.append([len(nonlinearity)] * len(parts[-1]))
        settled[index] = len(nonlinearity) if kept[index] else -1

    owners = np.array([index for index, each in enumerate(members) if each], dtype=np.int64)
    origins = np.array([c for each in members for c in each], dtype=np.int64)
    counts = np.array([len(each) for each in members if each], dtype=np.int64)
    # No model is straighter than the straightest term of each kept predictor.
    floor = max((min(nonlinearity[c] for c in o) for must, o in zip(kept, offers, strict=False) if must), default=0.0)
    bends = np.append(problem.nonlinearity, 0.0)[origins]
    return Space(
        problem=problem,
        columns=np.concatenate([*parts, columns[-1:]]),
        starts=np.concatenate([[0], np.cumsum(counts)]),
        joint=(owners >= numeric) | (counts == 1),
        optional=~np.array(kept, dtype=bool)[owners],
        nonlinearity=bends,
        level=levels_of(np.maximum(bends - floor, 0.0)),
        owner=owners,
        origin=origins,
        settled=settled,
        fixed_size=1 + len(basis),
        variation=variation,
    )


def _standardised(factor: Floats) -> tuple[Floats, float]:
    """The columns after the intercept as rows, centred and of length 1, and the response's sum of squares."""
    columns = np.array(factor[:, 1:].T, dtype=np.float64, order="C")
    before = lengths(columns)
    _project_out(columns, factor[:, :1].T / lengths(factor[:, 0]))
    after = lengths(columns)
    varies = after > DEPENDENT * before
    columns *= (varies / np.where(varies, after, 1.0))[:, None]
    return columns, float(after[-1] ** 2 * varies[-1])


def _repeats(problem: Problem, candidates: Floats, plainness: list[tuple[float, float]]) -> set[int]:
    """The candidates that equal a plainer one of the same predictor."""
    alike = (candidates @ candidates.T > 1 - 1e-14) & (problem.variable[:, None] == problem.variable)
    return {
        max(one, other, key=lambda c: (plainness[c], c))
        for one, other in np.argwhere(alike).tolist()
        if one < other and lengths(candidates[one] - candidates[other]) < NOISE
    }


def _project_out(vectors: Floats, basis: Floats) -> Floats:
    """In place."""
    # The second pass removes what rounding left of a vector that lay almost within the basis.
    for _ in range(2 if len(basis) else 0):
        vectors -= (vectors @ basis.T) @ basis
    return vectors


def orthonormal_basis(vectors: Floats, tolerance: float = DEPENDENT) -> Floats:
    """Of the rows' span, without the directions in which they reach no further than the tolerance."""
    from scipy.linalg import qr

    # Only the entries in use take part. Leading columns of a triangular factor fill theirs, and need no more work.
    entries = np.flatnonzero(vectors.any(axis=0))
    square = vectors[:, entries]
    if len(entries) == len(vectors) and not np.triu(square, 1).any() and (np.abs(square.diagonal()) > tolerance).all():
        within = np.eye(len(entries))
    else:
        within, triangle, _ = qr(square.T, mode="economic", pivoting=True, check_finite=False)
        within = within.T[np.abs(triangle.diagonal()) > tolerance]
    basis = np.zeros((len(within), vectors.shape[1]))
    basis[:, entries] = within
    return basis
