"""The descent, against the same steps taken with least squares on the rows."""

import numpy as np
import pytest

from quasireport.search.stepwise import Stepwise

ROWS = 80


def score(x, y, options, picks, penalties):
    columns = [column for pick in picks for column in options[pick]]
    design = np.column_stack([np.ones(ROWS), x[:, columns]])
    residuals = y - design @ np.linalg.lstsq(design, y)[0]
    return ROWS * np.log(residuals @ residuals) + penalties[picks].sum()


@pytest.mark.parametrize("seed", range(20))
def test_it_takes_the_steps_of_least_squares_with_factors_and_curves(seed):
    rng, groups, firsts = np.random.default_rng(seed), [], [0]
    for is_factor in rng.random(7) < 0.5:
        own = list(range(firsts[-1], firsts[-1] + rng.integers(2, 6)))
        groups.append([[], own] if is_factor else [[], *([c] for c in own), own[:2], own[-2:]])
        firsts.append(own[-1] + 1)
    x = rng.normal(size=(ROWS, firsts[-1])) + rng.normal(size=(ROWS, 1))
    y = x @ (0.4 * rng.normal(size=firsts[-1]) * (rng.random(firsts[-1]) < 0.3)) + rng.normal(size=ROWS)
    options = [option for group in groups for option in group]
    penalties = np.array([len(option) * rng.uniform(1, 4) for option in options])

    stepwise, design = Stepwise(firsts, groups), np.column_stack([np.ones(ROWS), x])
    expected = stepwise.first_options + 1
    start = stepwise.start(design.T @ design, expected)
    response = start.correlations_with(np.append(y @ design, y @ y))
    found = stepwise.descend(start, response, penalties, np.zeros(firsts[-1] + 1), ROWS, expected)

    for index in list(range(len(groups))) * 12:
        own = stepwise.first_options[index] + np.arange(len(groups[index]))
        rivals = [np.where(np.arange(len(groups)) == index, option, expected) for option in own]
        expected = min(rivals, key=lambda picks: score(x, y, options, picks, penalties))
    assert found.tolist() == expected.tolist()
