"""A scale or an origin in a printed formula, where statsmodels needs one.

statsmodels fits a pasted formula on the raw columns, and drops in silence a direction whose singular value is under
1e-15 of the largest. A term divided by a power of ten gives the same fit, and a coefficient that many times larger.
"""

import ast
import math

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
