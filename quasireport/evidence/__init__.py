"""How far to trust a model: stability, validation, influence and diagnostics. docs/evidence.md has the methods."""

from quasireport.evidence.assessment import Evidence, assess
from quasireport.evidence.options import Resampling
from quasireport.evidence.results.checks import Diagnostic, Diagnostics, Inflation
from quasireport.evidence.results.findings import Finding
from quasireport.evidence.results.resampled import Plan, PredictorStability, Score, Share, Stability, Validation
from quasireport.evidence.results.rivals import NearTies, Rung, Winner
from quasireport.evidence.results.rows import DecisiveRows, Influence, Points, Reversal, Trend
from quasireport.evidence.results.shapes import SecondTerm
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.evidence.shapes import slopes_by_part
from quasireport.evidence.thresholds import STEEP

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
