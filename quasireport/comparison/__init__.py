"""The analyst's own formulas, fitted to the same rows and ranked."""

from quasireport.comparison.comparison import FormulaComparison, Rival
from quasireport.comparison.entry import compare

__all__ = ["FormulaComparison", "Rival", "compare"]
