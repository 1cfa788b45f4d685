"""What kind of data a table holds, and the options of the analysis that suits it."""

from quasireport.kinds.adoption import adopting
from quasireport.kinds.kind import DataKind, KindName
from quasireport.kinds.surveying import Survey, survey

__all__ = ["DataKind", "KindName", "Survey", "adopting", "survey"]
