import numpy as np
import pandas as pd
import pytest

import quasireport as qr


@pytest.mark.parametrize("options", [{"independent": True}, {"family": "gamma"}, {"random": "patient"}], ids=str)
def test_no_model_that_is_drawn_behind_the_front_lies_above_it(options):
    drawn = 0
    for seed in range(4):
        random, patient = np.random.default_rng(seed), np.arange(120) // 6
        data = pd.DataFrame({"patient": patient, "age": random.uniform(40, 80, 20)[patient]})
        data["week"] = random.uniform(1, 12, 120)
        data["y"] = 110 - data.age / 2 + 2 * data.week + random.normal(0, 6, 20)[patient] + random.normal(0, 3, 120)
        rows = data if "random" in options else data.drop(columns="patient")
        contest = qr.compete(rows, "y", ["age", "week"], **options)
        if (front := contest.front_on(contest.sample.response)).has_cloud:
            best = contest.front
            for level, r2 in front.cloud(300, seed=0).itertuples(index=False):
                drawn += 1
                assert r2 <= best.r2[best.nonlinearity <= level + 1e-9].max() + 1e-7
    assert drawn or "random" in options
