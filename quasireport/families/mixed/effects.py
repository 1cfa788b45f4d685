"""Each group's own effect, and what it does to the prediction of a row in that group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from quasireport.arrays import Floats, Ints
from quasireport.families.mixed.variances import Level, Variances, Whitening
from quasireport.sample import Sample
from quasireport.sample.groupings import RandomTerm


def levels_of(sample: Sample) -> list[Level]:
    root = 1.0 if sample.weights is None else np.sqrt(sample.weights)[:, None]
    return [Level(grouping.codes, grouping.values * root) for grouping in sample.dependence.random]


class LevelEffects(NamedTuple):
    """The groups of one level, with a column for the intercept and one for each slope."""

    term: RandomTerm
    labels: Any
    effects: Floats
    """The best linear predictions, as in lme4's `ranef`."""
    errors: Floats
    """Their conditional standard deviations."""
    covariance: Floats
    """Of the effects among groups."""

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @property
    def half_widths(self) -> Floats:
        """Of the effects' 95% intervals."""
        return ndtri(0.975) * self.errors

    @property
    def terms(self) -> tuple[str, ...]:
        return "Intercept", *self.term.slopes


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupTable:
    """What a row's groups add to its prediction, by one code: that of its innermost group that is known.

    The last code is that of a row with no known group. With z for 1 and the row's `slopes`, it gains z @ effects.
    """

    terms: tuple[RandomTerm, ...]
    labels: tuple[Any, ...]
    """By level, the innermost first: an array of texts, with a row for each group."""
    parents: Ints
    """For each code, the one that its rows would have if that group were new."""
    effects: Floats
    covariances: Floats
    """Of their errors, if the coefficients were known."""
    loadings: Floats
    """How far they fall as each coefficient rises by one."""
    df: Floats
    factor: Floats
    offset: Floats
    """By the number of levels that are new: an error's degrees of freedom, and the fields of the mean function."""

    @property
    def slopes(self) -> list[str]:
        return _slopes(self.terms)

    @property
    def names(self) -> list[str]:
        """By code. A dash stands for a new group."""
        return [":".join([*label, *"—" * new]) for new, level in enumerate(self.labels) for label in level] + ["—"]

    @property
    def new_levels(self) -> Ints:
        """By code."""
        return np.repeat(np.arange(len(self.labels) + 1), [*map(len, self.labels), 1])

    def added(self, codes: Ints, z: Floats) -> tuple[Floats, Floats]:
        """To each row's linear predictor, and to the variance of its error."""
        return np.einsum("iq,iq->i", z, self.effects[codes]), np.einsum("iq,iqr,ir->i", z, self.covariances[codes], z)

    def record(self) -> dict[str, Any]:
        return vars(self) | {"terms": [term._asdict() for term in self.terms]}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "GroupTable":
        terms = tuple(
            RandomTerm(*(tuple(map(str, each[key])) for key in RandomTerm._fields)) for each in record["terms"]
        )
        pairs = zip(record["labels"], terms, strict=True)
        labels = tuple(np.array(own, str).astype(object).reshape(-1, len(term.columns)) for own, term in pairs)
        codes, width = sum(map(len, labels)) + 1, len(_slopes(terms)) + 1
        shapes = {"effects": (codes, width), "covariances": (codes, width, width), "loadings": (codes, width, -1)}
        shapes |= dict.fromkeys(("df", "factor", "offset"), (len(terms) + 1,))
        arrays = {name: np.array(record[name], np.float64).reshape(shape) for name, shape in shapes.items()}
        if not all(np.isfinite(each).all() for each in arrays.values()):
            raise ValueError("a figure of the groups is missing")
        parents = np.array(record["parents"], np.int64).reshape(codes)
        return cls(terms=terms, labels=labels, parents=parents, **arrays)


def _slopes(terms: Sequence[RandomTerm]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term.slopes))


class GroupEffects:
    """Of a sample's groups, from the residuals of an equation with this basis."""

    def __init__(self, sample: Sample, found: Variances, residuals: Floats, basis: Floats | None = None) -> None:
        self._sample, self._found, self._groupings = sample, found, sample.dependence.random
        self._basis = np.empty((len(sample), 0)) if basis is None else basis
        columns = np.column_stack([*(outer.values for outer in self._groupings[1:]), self._basis, residuals])
        whitening = Whitening(levels_of(sample), found.factors)
        self._predictions = list(whitening.predictions(columns * np.sqrt(sample.row_weights)[:, None]))
        self._parents = self._groupings[0].parents(self._groupings[-1].codes)
        self.levels = self._levels()

    def _levels(self) -> list[LevelEffects]:
        effects = [loadings[..., -1] for loadings, _ in self._predictions]
        errors = [conditional for _, conditional in self._predictions]
        if len(effects) == 2:  # an inner group's effect makes up for part of its outer group's, and shares its error
            on_outer = self._predictions[0][0][..., : effects[1].shape[1]]
            effects[0] = effects[0] - np.einsum("gqr,gr->gq", on_outer, effects[1][self._parents])
            errors[0] = errors[0] + on_outer @ errors[1][self._parents] @ on_outer.transpose(0, 2, 1)
        scale = self._found.variance
        return [
            LevelEffects(grouping.term, grouping.labels, own, np.sqrt(scale * error.diagonal(0, 1, 2)), scale * f @ f.T)
            for grouping, own, error, f in zip(self._groupings, effects, errors, self._found.factors, strict=True)
        ]

    @property
    def shifts(self) -> Floats:
        """By the number of levels that are taken as new, what the others add to each row's linear predictor."""
        pairs = zip(self._groupings, self.levels, strict=True)
        own = [np.einsum("iq,iq->i", rows.values, level.effects[rows.codes]) for rows, level in pairs]
        return np.cumsum([np.zeros(len(self._sample)), *own[::-1]], axis=0)[::-1]

    def by_code(self) -> dict[str, Any]:
        """Those fields of a `GroupTable`."""
        terms, counts = tuple(level.term for level in self.levels), [*map(len, self._groupings)]
        names = ["Intercept", *_slopes(terms)]
        unit = np.eye(len(names))
        picks = [unit[:, [0, *(names.index(name, 1) for name in term.slopes)]] for term in terms]
        # Each code's group at each level, where −1 is a new one.
        inner = np.append(np.arange(counts[0]), np.full(sum(counts[1:]) + 1, -1))
        groups = [inner, np.concatenate([self._parents, np.arange(counts[-1]), [-1]])][: len(terms)]
        rows, effects, covariances = np.hstack([*picks, np.zeros((len(names), self._basis.shape[1]))])[None], 0.0, 0.0
        # Level by level, a known group's effect takes its loadings from the gradient in all that lies beyond it.
        for at, (loadings, conditional) in enumerate(self._predictions):
            pick, codes, level = picks[at], groups[at], self.levels[at]
            known, (own, rest) = (codes >= 0)[:, None, None], np.split(rows, [pick.shape[1]], axis=2)
            effects += known[:, 0] * level.effects[codes] @ pick.T
            spread = np.where(known, self._found.variance * conditional[codes], level.covariance)
            covariances += own @ spread @ own.transpose(0, 2, 1)
            rows = rest - own @ (known * loadings[codes, :, -rest.shape[2] - 1 : -1])
        parents = np.full(len(inner), len(inner) - 1)
        parents[: counts[0]] = self._parents + counts[0] if len(terms) == 2 else counts[0]
        named = {"terms": terms, "labels": tuple(level.labels for level in self.levels), "parents": parents}
        return named | {"effects": effects, "covariances": covariances, "loadings": -rows}

    @property
    def leverage(self) -> Floats:
        """How far each row's own outcome moves its groups' effects, and so its prediction."""
        columns = {name: rows.values[:, i] for rows in self._groupings for i, name in enumerate(rows.term.slopes, 1)}
        z = np.column_stack([np.ones(len(self._sample)), *columns.values()])
        spread = np.einsum("iq,iqr,ir->i", z, self.by_code()["covariances"][self._groupings[0].codes], z)
        return spread * self._sample.row_weights / self._found.variance


def unexplained_variances(sample: Sample, covariances: Sequence[Floats], residual: float) -> Floats:
    """Of each level's effects and then of the residuals, in an average row (Johnson, 2014)."""
    pairs = zip(sample.dependence.random, covariances, strict=True)
    shared = (np.vdot(rows.values @ covariance, rows.values) / len(sample) for rows, covariance in pairs)
    return np.array([*shared, residual * np.mean(1 / sample.precisions)])


def variance_components(sample: Sample, levels: Sequence[LevelEffects], residual: float) -> pd.DataFrame:
    """A slope's `correlation` is with its intercept, whose row has the level's `share`."""
    rows: list[tuple[Any, ...]] = []
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = unexplained_variances(sample, [level.covariance for level in levels], residual)
        shares = parts / parts.sum()
        for level, share in reversed(list(zip(levels, shares, strict=False))):
            correlations = np.append(np.nan, level.covariance[0, 1:] / (level.sd[0] * level.sd[1:])).clip(-1, 1)
            for i, term in enumerate(level.terms):
                rows.append((level.term.name, term, level.sd[i], correlations[i], np.nan if i else share))
    rows.append(("Residual", None, residual**0.5, np.nan, shares[-1]))
    return pd.DataFrame(rows, columns=["group", "term", "sd", "correlation", "share"])


def effects_table(levels: Sequence[LevelEffects]) -> pd.DataFrame:
    rows = [
        (level.term.name, ":".join(label), *figures)
        for level in reversed(levels)
        for label, effects, errors in zip(level.labels, level.effects, level.errors, strict=True)
        for figures in zip(level.terms, effects, errors, strict=True)
    ]
    return pd.DataFrame(rows, columns=["group", "label", "term", "effect", "sd"])
