"""Seeded problems, and an answer key that fits every model on the rows themselves."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest

from quasireport.search import Problem, queries, triangular_factor

POWERS = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)
RATES = (-12, -4, -1.5, -0.5, 0.5, 1.5, 4, 12)
KINDS = (
    "plain",
    "negative",
    "narrow",
    "few values",
    "near duplicates",
    "duplicates",
    "few rows",
    "perfect",
    "almost perfect",
    "noise",
    "factors",
    "forced",
)


def candidates_of(x):
    """(column, signed area between curve and chord) of each transform of the default catalogue, concave first."""
    low, high = x.min(), x.max()
    curves = [lambda v: v]
    if low > 0:
        curves += [(lambda v, p=p: v**p) if p else np.log for p in POWERS if p != 1]
    if low <= 0 or high < 1.25 * low:
        curves += [lambda v, r=r: np.exp(r * (v - low) / (high - low)) for r in RATES]
    grid = np.linspace(low, high, 201)
    found = []
    for curve in curves:
        start, rise = curve(low), curve(high) - curve(low)
        bend = 1 - 2 * np.trapezoid((curve(grid) - start) / rise, dx=1 / 200)
        found.append(((curve(x) - start) / rise - 0.5, round(float(bend), 11)))
    return sorted(found, key=lambda pair: pair[1])


@dataclass
class Table:
    terms: list
    dummies: list
    y: np.ndarray

    @cached_property
    def columns(self):
        return [column for options in self.terms for column, _ in options]

    @cached_property
    def problem(self):
        rows = np.column_stack([np.ones(len(self.y)), *self.dummies, *self.columns, self.y - self.y.mean()])
        return Problem(
            factor=triangular_factor([np.asfortranarray(rows)]),
            block_sizes=np.array([block.shape[1] for block in self.dummies], dtype=np.int64),
            variable=np.repeat(np.arange(len(self.terms)), [len(options) for options in self.terms]),
            nonlinearity=np.array([abs(bend) for options in self.terms for _, bend in options]),
            rows=len(self.y),
        )

    @cached_property
    def variation(self):
        return float(np.var(self.y) * len(self.y))

    def fit(self, choice, blocks):
        """(1 − R², coefficients, L), where 1 − R² is NaN for a rank-deficient model."""
        used = [index for index in choice if index >= 0]
        kept = itertools.compress(self.dummies, blocks)
        rows = np.column_stack([np.ones(len(self.y)), *kept, *(self.columns[i] for i in used), self.y - self.y.mean()])
        diagonal = np.abs(np.diag(np.linalg.qr(rows / np.linalg.norm(rows, axis=0).clip(1e-300), mode="r")))
        unexplained = diagonal[-1] ** 2 if diagonal[:-1].min() > 1e-11 else math.nan
        return unexplained, rows.shape[1] - 1, self.problem.nonlinearity[used].max(initial=0)

    def every_fit(self, keep=None):
        """Arrays of the same three figures, for every model that has the predictors marked in `keep`."""
        numeric = len(self.terms)
        keep = [True] * (numeric + len(self.dummies)) if keep is None else keep
        options = [np.flatnonzero(self.problem.variable == j).tolist() + [-1] * (not keep[j]) for j in range(numeric)]
        options += [[True] if kept else [True, False] for kept in keep[numeric:]]
        return np.array([self.fit(each[:numeric], each[numeric:]) for each in itertools.product(*options)]).T


def make_table(seed, kind="plain", *, predictors=None, rows=None, most_models=math.inf):
    random = np.random.default_rng([seed, KINDS.index(kind)])
    count = predictors or int(random.integers(2, 7))
    rows = rows or int(random.integers(count + 3, 16) if kind == "few rows" else random.choice([18, 30, 80, 300]))
    shared = random.uniform(0, 0.9)
    z = np.sqrt(shared) * random.normal(size=(rows, 1)) + np.sqrt(1 - shared) * random.normal(size=(rows, count))
    x = np.exp(z * random.uniform(0.1, 0.7, count))
    match kind:
        case "negative":
            x[:, ::2] = z[:, ::2]
        case "narrow":
            x[:, ::2] = z[:, ::2] + 10.0 ** random.integers(2, 5)
        case "few values":
            for j in range(count):
                x[:, j] = random.permutation(np.arange(rows) % random.integers(3 if j else 2, 5)) + 1
        case "near duplicates":
            x[:, 1] = x[:, 0] * (1 + 10.0 ** -random.integers(3, 9) * random.normal(size=rows))
        case "duplicates":
            x[:, 1] = x[:, 0] ** random.choice([1, 2, -1])
    terms = [candidates_of(column) for column in x.T]
    while math.prod(len(options) + 1 for options in terms) > most_models:
        options = max(terms, key=len)
        options.pop(random.choice([i for i, (_, bend) in enumerate(options) if bend or kind == "forced"]))
    if kind == "forced":
        terms[0] = [term for term in terms[0] if term[1]] or terms[0]
    sizes = random.integers(2, 5, size=random.integers(1, 3)) if kind == "factors" else []
    dummies = [np.eye(size)[random.permutation(np.arange(rows) % size), 1:] for size in sizes]

    effects = random.normal(size=count) * (random.random(count) < 0.7) * (kind != "noise")
    effects[-1] += 0.1
    y = sum(effect * options[random.integers(len(options))][0] for effect, options in zip(effects, terms, strict=True))
    y = y + sum(block @ random.normal(size=block.shape[1]) * random.choice([0, 0.3]) for block in dummies)
    scale = {"perfect": 0, "almost perfect": 10.0 ** -random.integers(4, 10)}.get(kind, random.choice([0.01, 0.1, 1]))
    return Table(terms, dummies, (y + scale * random.normal(size=rows)) * 10.0 ** random.integers(-6, 7))


@pytest.fixture(scope="session")
def table():
    """Makes a `Table` from a seed and one of `KINDS`."""
    return make_table


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def engines(monkeypatch):
    """Yields three times: with enumeration, with the branch and bound, and with its tree left to find everything."""
    from quasireport.search import branching

    def each():
        for cells, local in ((math.inf, True), (0, True), (0, False)):
            with monkeypatch.context() as patch:
                patch.setattr(queries, "_MOST_LISTED_CELLS", cells)
                if not local:
                    patch.setattr(branching, "descend", lambda *_: None)
                yield

    return each
