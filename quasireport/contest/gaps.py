"""Predictors that are not worth the rows which their gaps cost."""

from dataclasses import replace

from quasireport.contest.contest import Contest
from quasireport.selection.procedure import HASTY

WORTH_REGAINING = 0.05
"""As a share of the rows in use."""

# On the scale of n ln RSS. To cost a fifth of the rows, a predictor must remove about 1% of the RSS.
_PRICE_OF_A_GAP = 0.05
_NEGLIGIBLE = 0.01


def dispensable_predictors(contest: Contest) -> list[str]:
    """Those with gaps that the recommendation does without on the complete rows. The paper's rules keep them all."""
    sample, rule = contest.sample, contest.procedures.rule()
    gaps = {name: count for name, count in sample.gaps.items() if name in sample.predictors}
    gaps = {name: count for name, count in gaps.items() if count >= _NEGLIGIBLE * len(sample)}
    if rule.name != "recommendation" or sum(gaps.values()) < WORTH_REGAINING * len(sample):
        return []
    charged = replace(contest.procedures, surcharges={name: _PRICE_OF_A_GAP * count for name, count in gaps.items()})
    design = charged.of(rule).run(contest.rows, HASTY).specification
    used = {*design.curves, *(factor.name for factor in design.factors)}
    idle = [name for name in gaps if name not in used]
    return idle if len(idle) < len(sample.predictors) else []
