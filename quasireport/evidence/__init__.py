"""How far to trust a model: stability, validation, influence and diagnostics. docs/evidence.md has the methods."""

from quasireport.evidence.assessment import Evidence, assess
from quasireport.evidence.cross_validation import Score, Validation
from quasireport.evidence.findings import Finding
from quasireport.evidence.influence import DecisiveRows, Influence
from quasireport.evidence.resampler import Plan, Resampling
from quasireport.evidence.rivals import Winner
from quasireport.evidence.shapes import slopes_by_part
from quasireport.evidence.stability import Stability
from quasireport.evidence.thresholds import STEEP
from quasireport.families.common.checks import Diagnostic
from quasireport.unavailable import Unavailable

__all__ = [
    "STEEP",
    "DecisiveRows",
    "Diagnostic",
    "Evidence",
    "Finding",
    "Influence",
    "Plan",
    "Resampling",
    "Score",
    "Stability",
    "Unavailable",
    "Validation",
    "Winner",
    "assess",
    "slopes_by_part",
]
