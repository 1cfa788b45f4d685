import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.evidence import Resampling

AWKWARD = [
    "C",
    "np",
    "µg",
    "a$b$",
    "[red]x",
    "<b>x</b>",
    "=1+1",
    "q\"u'o\\te",
    "темп",
    "_u #x @y",
    "<r>x</r>",
    "{n} -- *a*",
]


class _Visible(HTMLParser):
    def __init__(self):
        super().__init__()
        self.parts, self.hidden = [], 0

    def handle_starttag(self, tag, attributes):
        self.hidden += tag in ("script", "style", "template")
        self.parts.append(" " if tag in ("p", "td", "th", "dt", "dd", "li", "br", "text", "h2", "h3") else "")

    def handle_endtag(self, tag):
        self.hidden -= tag in ("script", "style", "template")

    def handle_data(self, data):
        self.parts.append("" if self.hidden else data)


@pytest.fixture(scope="session")
def words():
    """The text that a reader of a report sees, or of one section."""

    def read(report, section=None):
        page = report if isinstance(report, str) else report.html()
        parser = _Visible()
        parser.feed(re.search(rf'<section id="{section}".*?</section>', page, re.DOTALL)[0] if section else page)
        return " ".join("".join(parser.parts).split())

    return read


@pytest.fixture(scope="session")
def review():
    """A report with little resampling and a fixed date."""

    def make(*subject, **options):
        resampling = Resampling(draws=40, folds=4, progress=False)
        return qr.Report(*subject, **{"resampling": resampling, "date": "2030-01-31", **options})

    return make


@pytest.fixture(scope="session")
def steam_report(review):
    """The paper's study, by language."""
    made = {}

    def make(lang="en"):
        if lang not in made:
            columns = qr.datasets.steam_columns(lang)
            options = {"transforms": "paper", "max_nonlinearity": 0.1, "screen": False, "columns": columns}
            made[lang] = review(qr.compete(qr.datasets.steam(), "steam", **options), lang=lang)
        return made[lang]

    return make


@pytest.fixture(scope="session")
def trial():
    """y = 10 + 3 ln x + z² + 1 for level b, with noise. The weights w have no effect."""
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(1, 10, 80), "z": random.uniform(-2, 2, 80)})
    data["g"], data["w"] = random.choice(list("abc"), 80), random.uniform(0.5, 2, 80)
    return data.assign(y=10 + 3 * np.log(data.x) + data.z**2 + (data.g == "b") + random.normal(0, 0.3, 80))


@pytest.fixture(scope="session")
def awkward_names():
    return [*AWKWARD, "</script>y"]


@pytest.fixture(scope="session")
def awkward_report(review, awkward_names):
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.uniform(1, 9, (60, len(AWKWARD))), columns=AWKWARD)
    data[awkward_names[-1]] = np.log(data).sum(axis=1) + random.normal(0, 0.2, 60)
    contest = qr.compete(data, awkward_names[-1], transforms="x,ln")
    return review(contest, quick=True, title='<i>"A" #title</i>', notes="=SUM(A1) <script>alert(1)</script>")


@pytest.fixture(scope="session")
def wide_report(review):
    """Twenty predictors, each with a name of 80 characters and no spaces."""
    random = np.random.default_rng(2)
    names = [f"{number:02}_" + "pressure_reading_" * 2 + "W" * 43 for number in range(21)]
    data = pd.DataFrame(random.uniform(1, 9, (120, 20)), columns=names[1:])
    data[names[0]] = np.log(data).sum(axis=1) + random.normal(0, 0.3, 120)
    return review(qr.compete(data, names[0], transforms="x,ln"), quick=True)


@pytest.fixture(scope="session")
def crowded_report(review):
    """Ten curved predictors and more findings than the first page holds."""
    random = np.random.default_rng(3)
    data = pd.DataFrame(random.uniform(1, 9, (400, 10))).add_prefix("Reading of gauge ")
    x = data.to_numpy()
    data.iloc[:, 9] = x[:, 8] + random.uniform(0, 0.5, 400)
    errors = random.standard_t(3, 400) * x[:, 7] / 5 + np.sin(np.arange(400) / 9)
    data["Yield of the process"] = ((x[:, :3] - 5) ** 2).sum(axis=1) / 3 + (15 / x[:, 3:7]).sum(axis=1) + errors
    data.iloc[:50, 0] = np.nan
    return review(qr.compete(data, "Yield of the process", transforms="x,ln,x^-1,x^2", criterion="r2"))
