"""How far to trust a model: stability, validation, influence and diagnostics. docs/evidence.md has the methods."""

from quasireport.evidence.assessment import Evidence, assess
from quasireport.evidence.checks.influence import DecisiveRows, Influence
from quasireport.evidence.findings import Finding
from quasireport.evidence.resampling.cross_validation import Score, Validation
from quasireport.evidence.resampling.resampler import Plan, Resampling
from quasireport.evidence.resampling.stability import Stability
from quasireport.families.common.checks import Diagnostic
from quasireport.unavailable import Unavailable

__all__ = [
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
    "assess",
]
