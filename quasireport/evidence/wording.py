"""Which of the locales' rewordings, the tables `[as.NAME]`, make each sentence and remedy true of a model."""

from quasireport.contest import Contest
from quasireport.models.model import Model


def variants_for(model: Model, contest: Contest | None) -> tuple[str, ...]:
    """A later one overrides an earlier one."""
    rule = model.choice.rule if contest and model.choice and model.choice.rule.name != "analyst" else None
    asked = contest.options["two_terms"] if contest else None
    applies = {
        "sampled": model.sample.multiplicity is not None,
        "criterion": rule and rule.criterion not in (None, "r2"),
        # The recommendation allows two terms unless told not to, and the other rules only if told to.
        "one_term": rule and (asked is False if rule.name == "recommendation" else not asked),
        "ceiling": rule and rule.max_nonlinearity is not None and rule.max_nonlinearity < 1,
    }
    return *model.estimator.variants, *(name for name, holds in applies.items() if holds)
