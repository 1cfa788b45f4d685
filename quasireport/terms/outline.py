"""A formula's terms without their rows, which is all that patsy needs to choose contrasts and to name the columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import patsy
from patsy.contrasts import code_contrast_matrix

from quasireport.errors import InputError
from quasireport.limits import MAX_COEFFICIENTS


class Coding:
    """A contrast of patsy's, worked out for some categories. Unlike patsy's own, it can be pickled."""

    def __init__(self, contrast: Any, categories: Sequence[Any]) -> None:
        coded = (code_contrast_matrix(full, categories, contrast, default=patsy.Treatment) for full in (True, False))
        self._full, self._reduced = ((coding.matrix, coding.column_suffixes) for coding in coded)

    def code_with_intercept(self, categories: Sequence[Any]) -> patsy.ContrastMatrix:
        return patsy.ContrastMatrix(*self._full)

    def code_without_intercept(self, categories: Sequence[Any]) -> patsy.ContrastMatrix:
        return patsy.ContrastMatrix(*self._reduced)


@dataclass(frozen=True)
class FactorOutline:
    """A factor in patsy's sense: one piece of a term, numeric or categorical. The methods are patsy's protocol."""

    code: str
    columns: int = field(default=1, compare=False)
    categories: tuple[Any, ...] | None = field(default=None, compare=False)
    contrast: Any = field(default=None, compare=False)

    origin = None

    def name(self) -> str:
        return self.code

    def memorize_passes_needed(self, state: Any, environment: Any) -> int:
        return 0

    def eval(self, state: Any, data: Any) -> Any:
        if data is not None:
            raise InputError("This design information holds no way to compute new rows. Use the result's predict.")
        if self.categories is None:
            return np.empty((0, self.columns))
        return patsy.builtins.C(pd.Series([]), self.contrast, self.categories)


Outline = Sequence[Sequence[FactorOutline]]
"""The factors of each term. The intercept has none."""


def design_info(outline: Outline) -> patsy.DesignInfo:
    terms = [patsy.Term(factors) for factors in outline]
    return patsy.design_matrix_builders([terms], lambda: iter([None]), patsy.EvalEnvironment([]))[0]


def count_columns(outline: Outline) -> int:
    """How wide patsy will make the design, as a term brings its margins with it. Past the limit, a lower bound."""
    spans = (math.prod(len(f.categories) if f.categories else f.columns for f in term) for term in outline)
    if (widest := max(spans)) > MAX_COEFFICIENTS:
        return widest
    blocks: dict[tuple[frozenset[FactorOutline], frozenset[FactorOutline]], int] = {}
    for term in outline:
        numeric = frozenset(factor for factor in term if factor.categories is None)
        levels = {factor: len(factor.categories) for factor in term if factor.categories is not None}
        columns = math.prod(factor.columns for factor in numeric)
        for count in range(len(levels) + 1):
            for margin in combinations(levels, count):
                blocks[numeric, frozenset(margin)] = columns * math.prod(levels[factor] - 1 for factor in margin)
    return sum(blocks.values())
