"""A scale or an origin in a printed formula, where statsmodels needs one.

statsmodels fits a pasted formula on the raw columns, and drops in silence a direction whose singular value is under
1e-15 of the largest. A term divided by a power of ten gives the same fit, and a coefficient that many times larger.
"""

import ast
import math
from collections.abc import Iterable
from typing import NamedTuple

MAX_CONDITION = 1e10
"""Up to this condition number, a fit on the raw columns keeps about six digits."""


def unit_for(size: float) -> float:
    """The power of ten to divide by. A column of ordinary size is left as it is."""
    return 1.0 if size == 0 or 1e-3 < size < 1e4 else float(f"1e{math.floor(math.log10(size))}")


def origin_for(low: float, high: float) -> float:
    """A short number within the range to subtract, or 0 unless the range is narrow and far from zero."""
    if not 0 < 10 * (high - low) < max(abs(low), abs(high)):
        return 0.0
    return round((low + high) / 2, 1 - math.floor(math.log10(high - low)))


def rescaled(code: str, origin: float, unit: float, power: int = 1, identity: str = "I") -> str:
    """The term ((code − origin) / unit) ** power. `identity` is how I() is spelled."""
    if (origin, unit, power) == (0, 1, 1):
        return code
    tree = ast.parse(code, mode="eval").body
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == identity:
        tree = tree.args[0]
    if origin:
        tree = ast.BinOp(tree, ast.Sub() if origin > 0 else ast.Add(), ast.Constant(abs(origin)))
    if unit != 1:
        tree = ast.BinOp(tree, ast.Div(), ast.Name(f"{unit:.0e}".replace("e+0", "e").replace("e+", "e")))
    if power != 1:
        tree = ast.BinOp(tree, ast.Pow(), ast.Constant(float(power)))
    return f"{identity}({ast.unparse(tree)})"


class TermRange(NamedTuple):
    """The least and greatest value of one term, and the variable that it is a function of."""

    variable: str
    low: float
    high: float

    @property
    def size(self) -> float:
        return max(-self.low, self.high)


def needs_rescaling(terms: Iterable[TermRange]) -> bool:
    """Judges the condition number from the ranges alone, as a contest spells many formulas that it never fits."""
    largest, inverse = 1.0, dict[str, float]()
    for term in terms:
        largest, spread = max(largest, term.size), (term.high - term.low) or 1.0
        # A second term of one variable is as nearly a multiple of the first as either is of the intercept.
        earlier = inverse.get(term.variable)
        inverse[term.variable] = (
            max(1.0, term.size) / spread if earlier is None else (max(earlier, 1 / spread) * 10 * term.size / spread)
        )
    return largest * max(inverse.values(), default=1.0) > MAX_CONDITION
