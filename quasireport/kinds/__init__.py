"""What kind of data a table holds, and the options of the analysis that suits it."""

from quasireport.kinds.adoption import adopting
from quasireport.kinds.detection import detect, formula_kinds, with_worded_scale
from quasireport.kinds.kind import DataKind, announcement

__all__ = ["DataKind", "adopting", "announcement", "detect", "formula_kinds", "with_worded_scale"]
