"""How much R² could still be gained when the budget has run out."""

import numpy as np

from quasireport.arrays import Floats
from quasireport.search.band import Band
from quasireport.search.kernel.archive import Archive
from quasireport.search.survey import Survey


def least_unseen(archive: Archive, survey: Survey, band: Band, *, front: bool) -> Floats:
    """For each slot of the archive, the least score that an unseen rival could have. `band` is the unfinished one."""
    bound, size = band.open_bounds()
    if front:
        least = survey.floor.copy()
        least[: band.highest + 1] = np.maximum(least[: band.highest + 1], bound.min())
        least[: band.lowest] = np.inf
        return least
    possible = np.isfinite(archive.handicap[size])
    scores = np.maximum(bound[possible], survey.floor[-1]) * archive.handicap[size[possible]]
    return np.full(len(archive.score), scores.min(initial=np.inf))


def bars(archive: Archive, *, front: bool) -> Floats:
    """For each slot, the score that the trees hold rivals to."""
    return np.minimum.accumulate(archive.score) if front else np.full(len(archive.score), archive.score.max())


def r2_gap(archive: Archive, least: Floats, price: Floats, *, front: bool) -> float:
    """The most R² that any level of a front, or any model of a ranking at its own size, must gain to match a rival."""
    misfit = np.minimum.accumulate(archive.misfit) if front else archive.misfit
    rival = least / archive.handicap[archive.rank // len(archive.bar)] / np.exp(price[archive.picks].sum(axis=1))
    return float((np.minimum(misfit, 1.0) ** 2 - np.minimum(rival, 1.0) ** 2).max(initial=0.0))
