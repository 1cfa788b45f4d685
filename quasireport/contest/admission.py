"""Letting pairs of terms into the chosen model, one predictor at a time."""

from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from quasireport import search
from quasireport.contest.one_standard_error import leave_one_out
from quasireport.contest.reduction import full_layout, reduce_rows, row_blocks
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.term import Term
from quasireport.models.choice import Choice
from quasireport.models.model import Model
from quasireport.terms.candidates import Candidates

if TYPE_CHECKING:
    from quasireport.contest.contest import Contest


def admit_pairs(contest: "Contest", model: Model, choice: Choice) -> tuple[Model, Choice]:
    """Admit the most significant pair under the ceiling, choose the other terms again, and repeat.

    The others must be chosen again, because they may have been bent to make up for the missing term.
    """
    ceiling = 1.0 if choice.max_nonlinearity is None else choice.max_nonlinearity
    held: tuple[Term, ...] = ()
    while True:
        passing = (test for test in contest.two_terms(model) if test.significant)
        test = next((test for test in passing if test.effect.nonlinearity <= ceiling + TIE), None)
        if test is None:
            return model, choice
        widened, ranking = _choose_around(contest, (*held, *test.terms), choice)
        if widened.nonlinearity > ceiling + TIE:  # a pair's shape moves a little with the other terms
            return model, choice
        model, held = widened, (*held, *test.terms)
        choice = replace(
            choice,
            second_terms=(*choice.second_terms, test.variable),
            exact=choice.exact and ranking.exact,
            r2_gap=max(choice.r2_gap, ranking.r2_gap),
        )


def _choose_around(contest: "Contest", held: tuple[Term, ...], choice: Choice) -> tuple[Model, search.Ranking]:
    """The same rule on the other predictors, with these terms in every model."""
    sample, paired = contest.sample, {term.variable for term in held}
    others = Candidates(tuple(term for term in contest.candidates.terms if term.variable not in paired), ())
    problem, budget = reduce_rows(sample, others, held), contest.settings.budget
    if choice.rule == "one_standard_error":
        ranking = search.pareto_front(problem, budget=budget)
        best = leave_one_out(problem, ranking.choices, row_blocks(sample, full_layout(sample, others, held))).chosen
    else:
        keep = np.append(contest.keep[[name not in paired for name in sample.predictors]], True)
        criterion, ceiling = choice.criterion or "r2", choice.max_nonlinearity
        ranking, best = search.best_models(problem, criterion, ceiling=ceiling, keep=keep, budget=budget), 0
    terms = [*held, *(others.terms[index] for index in ranking.choices[best] if index >= 0)]
    return contest.model_of(terms, list(compress(sample.factors, ranking.blocks[best]))), ranking
