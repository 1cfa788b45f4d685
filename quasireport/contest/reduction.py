"""The one pass over the rows, after which the search no longer depends on their number."""

from collections.abc import Iterator

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.curves.term import Term
from quasireport.sample import Sample
from quasireport.search import Problem, block_rows, triangular_factor
from quasireport.terms.candidates import Candidates
from quasireport.terms.specification import Specification


def row_blocks(sample: Sample, layout: Specification) -> Iterator[Floats]:
    """The weighted columns [intercept, factor levels, terms, centred y], a block of rows at a time."""
    step = block_rows(layout.width + 1)
    for start in range(0, len(sample), step):
        rows = slice(start, min(start + step, len(sample)))
        block = np.empty((rows.stop - start, layout.width + 1), order="F")
        layout.basis(sample.slice(rows), len(block), out=block[:, :-1])
        block[:, -1] = sample.y[rows] - sample.y_mean
        if sample.fit_weights is not None:
            block *= np.sqrt(sample.fit_weights[rows])[:, None]
        yield block


def full_layout(sample: Sample, candidates: Candidates, held: tuple[Term, ...] = ()) -> Specification:
    """Every column that some specification uses."""
    return Specification((*held, *candidates.terms), sample.factors)


def reduce_rows(sample: Sample, candidates: Candidates, held: tuple[Term, ...] = ()) -> Problem:
    """`held` terms are not searched. They enter as one more block, after the factors."""
    blocks = [len(factor.levels) - 1 for factor in sample.factors] + ([len(held)] if held else [])
    return Problem(
        factor=triangular_factor(row_blocks(sample, full_layout(sample, candidates, held))),
        block_sizes=np.array(blocks, dtype=np.int64),
        variable=candidates.variable,
        nonlinearity=candidates.nonlinearity,
        rows=len(sample),
    )


def model_columns(problem: Problem, choice: Ints) -> Ints:
    """The columns of a specification that has every predictor."""
    fixed = 1 + int(problem.block_sizes.sum())
    return np.concatenate([np.arange(fixed), fixed + choice])
