"""The S-estimate of regression: the coefficients whose residuals have the least robust scale. An MM fit starts there.

This is Salibián-Barrera and Yohai's fast-S on Koller and Stahel's nonsingular subsamples, with all trial fits as the
rows of one array. The loss and the scale are those of R's lmrob.
"""

from functools import cached_property

import numpy as np

from quasireport.arrays import Floats, Ints, weighted_gram

_BISQUARE = 1.54764
"""Where Tukey's loss levels off, in scales, for a breakdown point of one half."""
_M_STEP = 4.685
"""The same for the M-step that follows, for an efficiency of 95%."""
_TRIALS = 500
# Trials need only the bulk of the data, and their cost grows with the rows.
_ROWS_FOR_TRIALS = 400
# The leverage of a row whose level has fewer than four rows in the sample.
_UNLIKE = 0.3
# Multiplications for one reweighting of all trials. Among many coefficients hardly any subsample is clean anyway.
_WORK = 2e8


def s_estimate(y: Floats, orthonormal: Floats, near: Floats | None = None) -> tuple[Floats, float]:
    """The coefficients of orthonormal columns, and their scale. The same input gives the same result.

    Given `near`, the robustness weights of a similar fit, it is the local minimum that they lead to.
    """
    rng, everything = np.random.default_rng(0), _Rows(y, orthonormal, rough=near is not None)
    if near is not None:
        params, scales = everything.refined(everything.step(y[None], near[None]), steps=200, keep=1)
        return params[0], float(scales[0])
    rows = _rows_for_trials(orthonormal, rng)
    sampled = everything if len(rows) == len(y) else _Rows(y[rows], orthonormal[rows], rough=True)
    trials = int(np.clip(_WORK / (len(rows) * orthonormal.shape[1] ** 2), 4, _TRIALS))

    params, scales = sampled.narrowed(sampled.starts(trials, rng))
    for _ in range(5):
        rivals, rival_scales = sampled.narrowed(sampled.neighbours(params[0], scales[0], trials))
        if not rival_scales[0] < scales[0] * (1 - 100 * sampled.tolerance):
            break
        params, scales = rivals, rival_scales
    params[0] = sampled.untied(params[0], scales[0], trials)
    if sampled is not everything:
        params, scales = everything.refined(everything.refined(params, steps=3, keep=1)[0], steps=200, keep=1)
    return params[0], float(scales[0])


def _rows_for_trials(basis: Floats, rng: np.random.Generator) -> Ints:
    """A sample, and the rows that it cannot predict, such as those of a rare level."""
    size = max(_ROWS_FOR_TRIALS, 20 * basis.shape[1])
    sampled, others = np.split(rng.permutation(len(basis)), [size])
    gram = basis[sampled].T @ basis[sampled]
    inverse = np.linalg.inv(gram + 1e-9 * np.trace(gram) * np.eye(len(gram)))
    unlike = np.einsum("ij,ij->i", basis @ inverse, basis) > _UNLIKE
    return np.sort(np.concatenate([sampled, others[unlike[others]][:size]]))


class _Rows:
    """Every `params` here has one row of coefficients for each trial, and every `scales` one number."""

    def __init__(self, y: Floats, basis: Floats, *, rough: bool) -> None:
        self.y, self.basis = y, basis
        self.tolerance = 5e-5 if rough else max(1e-8, 1e-10 * len(y))
        """Of the scale, and far below its standard error."""
        rows, self.width = basis.shape
        # Counting the coefficients' degrees of freedom keeps few rows from looking too precise.
        self._loss = (rows - self.width) / 2
        self._least_scale = 1e-13 * (float(np.median(np.abs(y))) or float(np.abs(y).max()) or 1.0)

    @cached_property
    def _products(self) -> Floats:
        return (self.basis[:, :, None] * self.basis[:, None, :]).reshape(len(self.basis), -1)

    def starts(self, trials: int, rng: np.random.Generator) -> Floats:
        """Exact fits to random rows, and least absolute deviations, which copes with factors of many levels."""
        params, weights, residuals = np.zeros((1, self.width)), np.ones((1, len(self.y))), self.y[None]
        for _ in range(10):
            params = params + self.step(residuals, weights)
            sizes = np.abs(residuals := self._residuals(params))
            weights = 1 / np.maximum(sizes, max(sizes.mean() / 1000, self._least_scale))
        preferences = np.vstack([weights / weights.max(), 1 - rng.random((trials - 2, len(self.y)))])
        return np.vstack([params, self._exact_fits(preferences)])

    def _exact_fits(self, preferences: Floats) -> Floats:
        """Each trial takes, in turn, the row that it most prefers among those that its earlier rows do not span."""
        params, directions = np.zeros((len(preferences), self.width)), np.zeros((len(preferences), *[self.width] * 2))
        lengths = np.einsum("ij,ij->i", self.basis, self.basis)
        unspanned = np.tile(lengths * (1 - 1e-7), (len(preferences), 1))
        for step in range(self.width):
            rows = (preferences * (unspanned > 0)).argmax(axis=1)
            x, earlier = self.basis[rows], directions[:, :step]
            new = x - np.einsum("tk,tkj->tj", np.einsum("tkj,tj->tk", earlier, x), earlier)
            size = np.linalg.norm(new, axis=1)
            size[size**2 <= 1e-8 * lengths[rows]] = np.inf  # the sample has no row left that adds a direction
            directions[:, step] = new / size[:, None]
            params += directions[:, step] * ((self.y[rows] - np.einsum("tj,tj->t", x, params)) / size)[:, None]
            unspanned -= (directions[:, step] @ self.basis.T) ** 2
        return params

    def neighbours(self, params: Floats, scale: float, trials: int) -> Floats:
        """For each rejected row, the least change that fits it. In a small level, that moves the level to this row."""
        residuals = self._residuals(params[None])
        weights = _closeness(residuals, np.array([scale])) ** 2
        directions = np.linalg.solve(self._grams(weights)[0], self.basis.T).T
        leverages = np.maximum(np.einsum("ij,ij->i", directions, self.basis), 1e-300)
        rows = np.argsort(-leverages * (weights[0] < 0.5))[: min(trials, len(self.y) // 2)]
        return params + directions[rows] * (residuals[0, rows] / leverages[rows])[:, None]

    def untied(self, params: Floats, scale: float, trials: int) -> Floats:
        """A small level may fit any one of its rows at the same scale. This takes the best one for the M-step."""
        for _ in range(10):
            rivals, fits = self._at_scale(np.vstack([params, self.neighbours(params, scale, trials // 8)]), scale)
            rivals = rivals[fits > fits[0] - 0.05]
            if np.ptp(rivals, axis=0).max() < 0.1 * scale:  # they have all come back to one fit
                break
            fits = self._at_scale(rivals, scale * _M_STEP / _BISQUARE)[1]
            if fits.max() < fits[0] + 0.01:
                break
            params = rivals[fits.argmax()]
        return params

    def _at_scale(self, params: Floats, scale: float) -> tuple[Floats, Floats]:
        """The trials after a few steps at a fixed scale, and the number of rows less the loss of each."""
        scales = np.array([scale])
        for _ in range(16):
            residuals = self._residuals(params)
            params = params + self.step(residuals, _closeness(residuals, scales) ** 2)
        return params, (_closeness(self._residuals(params), scales) ** 3).sum(axis=1)

    def narrowed(self, params: Floats) -> tuple[Floats, Floats]:
        """The best few local minima, best first: a few steps for many trials, and many for few."""
        for steps, keep in ((1, max(len(params) // 16, 8)), (5, 4), (200, 2)):
            params, scales = self.refined(params, steps, keep)
        return params, scales

    def refined(self, params: Floats, steps: int, keep: int) -> tuple[Floats, Floats]:
        """Reweighted least squares, each step of which lowers the scale."""
        residuals = self._residuals(params)
        middle = min((len(self.y) + self.width) // 2, len(self.y) - 1)
        scales = np.maximum(np.partition(np.abs(residuals), middle, axis=1)[:, middle] / 0.6745, self._least_scale)
        for _ in range(steps):
            params = params + self.step(residuals, _closeness(residuals, scales) ** 2)
            residuals, earlier = self._residuals(params), scales
            scales = self._nearer_scales(residuals, scales)
            if np.abs(scales / earlier - 1).max() < self.tolerance:
                break
        for _ in range(2):
            scales = self._nearer_scales(residuals, scales)
        best = np.argsort(scales, kind="stable")[:keep]
        return params[best], scales[best]

    def _nearer_scales(self, residuals: Floats, scales: Floats) -> Floats:
        """One step of Newton's method, on the logarithm, towards the scale at which the loss has its set total."""
        closeness = _closeness(residuals, scales)
        squares = closeness * closeness
        cubes = np.einsum("ti,ti->t", squares, closeness)
        step = (len(self.y) - cubes - self._loss) / (6 * np.maximum(squares.sum(axis=1) - cubes, 1e-12))
        return np.maximum(scales * np.exp(np.clip(step, -0.5, 0.5)), self._least_scale)

    def _residuals(self, params: Floats) -> Floats:
        return self.y - params @ self.basis.T

    def step(self, residuals: Floats, weights: Floats) -> Floats:
        gradients = (weights * residuals) @ self.basis
        return np.asarray(np.linalg.solve(self._grams(weights), gradients[:, :, None])[:, :, 0], dtype=np.float64)

    def _grams(self, weights: Floats) -> Floats:
        """With a trace of ridge, so that a level whose rows are all rejected stays where it is."""
        if len(weights) == 1 or self.basis.size * self.width >= 500_000:
            grams = np.array([weighted_gram(self.basis, trial) for trial in weights])
        else:
            grams = (weights @ self._products).reshape(-1, self.width, self.width)
        diagonals = grams.reshape(len(grams), -1)[:, :: self.width + 1]
        diagonals += 1e-12 * diagonals.max(axis=1, keepdims=True) + 1e-100
        return grams


def _closeness(residuals: Floats, scales: Floats) -> Floats:
    """1 − u², or 0 beyond the cut-off. Its square is a row's weight, and 1 minus its cube is the loss."""
    u = residuals * (1 / (_BISQUARE * scales))[:, None]
    u *= u
    return np.maximum(np.subtract(1, u, out=u), 0, out=u)
