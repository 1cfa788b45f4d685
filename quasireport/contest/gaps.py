"""Predictors that are not worth the rows which their gaps cost."""

from dataclasses import replace

from quasireport.contest.contest import Contest
from quasireport.selection.procedure import HASTY

WORTH_REGAINING = 0.05
"""As a share of the rows in use."""

_NEGLIGIBLE = 0.01


def dispensable_predictors(contest: Contest) -> list[str]:
    """Those with gaps that the recommendation does without on the complete rows. The paper's rules keep them all."""
    sample, rule = contest.sample, contest.procedures.rule()
    gaps = {name: count for name, count in sample.gaps.items() if name in sample.predictors}
    gaps = {name: count for name, count in gaps.items() if count >= _NEGLIGIBLE * len(sample)}
    if rule.name != "recommendation" or sum(gaps.values()) < WORTH_REGAINING * len(sample):
        return []
    charged = replace(contest.procedures, gaps=gaps)
    design = charged.of(rule).run(contest.rows, HASTY).specification
    used = {*design.curves, *(factor.name for factor in design.factors)}
    idle = [name for name in gaps if name not in used]
    return idle if len(idle) < len(sample.predictors) else []
