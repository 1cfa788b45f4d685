"""Under --lang, a command prints no English."""

import re

import numpy as np
import pandas as pd
import pytest

# Names, options and the formula's own words stay as they are.
KEPT = {
    "utf",
    "csv",
    "json",
    "html",
    "Treatment",
    "log",
    "sqrt",
    "exp",
    "max",
    "maximum",
    "Intercept",
    "AIC",
    "AICc",
    "BIC",
}
KEPT |= {"Breusch", "Pagan", "AUC", "compare", "Firth", "quasireport", "report"}


@pytest.mark.parametrize("lang", ["ru", "ja"])
@pytest.mark.parametrize(
    "words",
    [
        ["report", "t.csv", "-y", "y", "--quick", "--where", "x > 1.1", "-o", "r.json"],
        ["compete", "t.csv", "-y", "y"],
        ["fit", "t.csv", "np.log(y) ~ x + g", "--robust", "huber"],
        ["fit", "t.csv", "e ~ x + g"],
        ["compare", "t.csv", "y ~ x", "y ~ x + z", "--recommendation"],
    ],
)
def test_the_terminal_is_in_the_language_asked_for(run, words, lang):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.uniform(1, 9, 80), "z": random.random(80), "g": random.choice(list("ab"), 80)})
    table = table.assign(y=3 + np.log(table.x) + random.normal(0, 0.1, 80), e=random.integers(0, 2, 80), k=1)
    table.assign(z=table.z.mask(table.index < 2)).to_csv("t.csv", index=False, na_rep="NA")
    result = run(*words, "--lang", lang)
    printed = re.sub(r"--[a-z-]+|\S*/\S*", "", result.out + result.err)
    assert result.status == 0 and set(re.findall("[A-Za-z]{3,}", printed)) - KEPT == set()
