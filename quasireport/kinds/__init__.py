"""What kind of data a table holds, and the options of the analysis that suits it."""

from quasireport.kinds.adoption import adopting
from quasireport.kinds.kind import DataKind, announcement
from quasireport.kinds.surveying import formula_kinds, survey, with_worded_scale

__all__ = ["DataKind", "adopting", "announcement", "formula_kinds", "survey", "with_worded_scale"]
