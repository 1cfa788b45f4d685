"""The evidence as data frames, and as a record for JSON."""

import math
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from quasireport.evidence.checks.influence import Influence
from quasireport.evidence.effects.levels import LevelMean
from quasireport.evidence.resampling.cross_validation import Validation
from quasireport.evidence.resampling.stability import Stability
from quasireport.families.common.fit import Estimate, JointTest
from quasireport.models.effects import Part
from quasireport.models.model import Model
from quasireport.selection.stages.two_terms import TwoTermTest
from quasireport.unavailable import Unavailable

if TYPE_CHECKING:
    from quasireport.evidence.assessment import Evidence

_PARTS = (
    "stability", "validation", "influence", "diagnostics", "two_term_tests", "second_terms", "winners",
    "near_ties", "parts", "calibration", "associations", "term_tests", "adjusted_levels", "description",
)  # fmt: skip
# Arrays that grow with the rows or the draws, and what the record holds elsewhere.
_LEFT_OUT = (
    "points", "plotted", "trend", "slope_draws", "source", "design", "response", "contrast", "variants", "by_name",
    "gains",
)  # fmt: skip
_TEST_FIGURES = ("pairs", "p_none", "p_linear", "p_single", "level", "significant", "r2_gain")


def record(evidence: "Evidence") -> dict[str, Any]:
    listed = [_plainly(finding) | {"description": finding.describe()} for finding in evidence.findings]
    parts = {name: _plainly(getattr(evidence, name)) for name in _PARTS}
    return {"seed": evidence.seed, "quick": evidence.quick, "findings": listed, **parts}


def _plainly(value: Any) -> Any:
    match value:
        case Unavailable():
            return {"unavailable": value.reason}
        case Model():
            return value.formula
        case TwoTermTest():
            return _plainly(_test_record(value))
        case np.ndarray() | np.generic():
            return _plainly(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {str(key): _plainly(item) for key, item in value.items()}
        case tuple() if hasattr(value, "_asdict"):
            return _plainly(value._asdict())
        case tuple() | list():
            return [_plainly(item) for item in value]
    if is_dataclass(value):
        return {
            field.name: _plainly(getattr(value, field.name)) for field in fields(value) if field.name not in _LEFT_OUT
        }
    return value


def _test_record(test: TwoTermTest) -> dict[str, Any]:
    terms = " + ".join(term.name for term in test.terms)
    return {"variable": test.variable, "terms": terms} | {name: getattr(test, name) for name in _TEST_FIGURES}


def tables(evidence: "Evidence") -> dict[str, pd.DataFrame]:
    listed = [(f.severity, f.kind, f.variables, f.value, f.describe()) for f in evidence.findings]
    found = {"findings": pd.DataFrame(listed, columns=["severity", "kind", "variables", "value", "description"])}
    if isinstance(stability := evidence.stability, Stability):
        found |= {"transforms": stability.transforms, "bends": stability.bends, "slopes": stability.slopes}
    if isinstance(evidence.validation, Validation):
        found["validation"] = evidence.validation.table
        found |= {"calibration": held_out.table} if (held_out := evidence.validation.calibration) else {}
    if isinstance(evidence.influence, Influence):
        found |= {"notable_rows": evidence.influence.notable.table, "decisive_rows": evidence.influence.decisive_table}
    found |= {"diagnostics": evidence.diagnostics.table, "vif": evidence.diagnostics.vif}
    if not isinstance(evidence.two_term_tests, Unavailable):
        found["two_terms"] = _two_terms(evidence, evidence.two_term_tests)
    if not isinstance(evidence.winners, Unavailable):
        winners = [(w.criterion, w.ceiling, w.model.formula, w.exact, w.lead) for w in evidence.winners]
        columns = ["criterion", "ceiling", "formula", "exact", "lead"]
        found["winners"] = pd.DataFrame(winners, columns=columns).set_index("criterion")
    if not isinstance(ties := evidence.near_ties, Unavailable):
        formulas = [model.formula for model in ties.models]
        found["near_ties"] = pd.DataFrame({"formula": formulas, "delta": ties.deltas, "weight": ties.weights})
    parts = [(name, *part[:-1], *part.slope) for name, parts in evidence.parts.items() for part in parts]
    found["parts"] = pd.DataFrame(parts, columns=["variable", *Part._fields, *Estimate._fields[1:]])
    tests = [(":".join(map(", ".join, each.parts)), *each.test, each.in_model) for each in evidence.term_tests]
    found["term_tests"] = pd.DataFrame(tests, columns=["term", *JointTest._fields, "in_model"]).set_index("term")
    means = [(each.variable, each.given, *mean) for each in evidence.adjusted_levels for mean in each.means]
    found["adjusted_means"] = pd.DataFrame(means, columns=["variable", "given", *LevelMean._fields])
    pairs = [(e.variable, *d[:3], *d.change[:3], d.p) for e in evidence.adjusted_levels for d in e.differences]
    columns = ["variable", "start", "end", "given", "estimate", "lower", "upper", "p"]
    return found | {"pairwise": pd.DataFrame(pairs, columns=columns)}


def _two_terms(evidence: "Evidence", tests: tuple[TwoTermTest, ...]) -> pd.DataFrame:
    graded = ("grade", "share", "loo_gain", "shape", "turning_points")
    grades = {second.variable: {name: getattr(second, name) for name in graded} for second in evidence.second_terms}
    records = [_test_record(test) | grades.get(test.variable, {}) for test in tests]
    return pd.DataFrame(records, columns=["variable", "terms", *_TEST_FIGURES, *graded]).set_index("variable")
