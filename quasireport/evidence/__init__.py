"""How far to trust a model: stability, validation, influence and diagnostics. docs/evidence.md has the methods."""

from quasireport.evidence.assessment import Evidence, assess
from quasireport.evidence.cross_validation import Score, Validation
from quasireport.evidence.diagnostics import Diagnostics, Inflation
from quasireport.evidence.findings import Finding
from quasireport.evidence.influence import DecisiveRows, Influence, Points, Reversal, Trend
from quasireport.evidence.ladder import Rung
from quasireport.evidence.parallel import Resampling
from quasireport.evidence.resampler import Plan
from quasireport.evidence.rivals import NearTies, Winner
from quasireport.evidence.shapes import SecondTerm, slopes_by_part
from quasireport.evidence.stability import PredictorStability, Share, Stability
from quasireport.evidence.thresholds import STEEP
from quasireport.families.checks import Diagnostic
from quasireport.unavailable import Unavailable

__all__ = [
    "STEEP",
    "DecisiveRows",
    "Diagnostic",
    "Diagnostics",
    "Evidence",
    "Finding",
    "Inflation",
    "Influence",
    "NearTies",
    "Plan",
    "Points",
    "PredictorStability",
    "Resampling",
    "Reversal",
    "Rung",
    "Score",
    "SecondTerm",
    "Share",
    "Stability",
    "Trend",
    "Unavailable",
    "Validation",
    "Winner",
    "assess",
    "slopes_by_part",
]
