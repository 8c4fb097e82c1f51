"""Intervals for a family of paired differences, which allow for their number."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from morphkit.metrics.bootstrap import TAIL, Estimate, PerDraw

RESOLVED_POINTS = 5
_SAMPLES = 20_000


def _stretch(family: Sequence[PerDraw]) -> float:
    """How much wider each interval must be for all to hold at once.

    It is the 95th percentile of the largest of normal variables that are correlated as the draws are, over 1.96.
    So differences that move together cost less than Bonferroni's rule would charge.
    """
    centred = np.array([values[1:] - np.nanmean(values) for values in family]).reshape(len(family), -1)
    centred = np.nan_to_num(centred)
    norms = np.linalg.norm(centred, axis=1)
    units = centred[norms > 1e-6] / norms[norms > 1e-6, None]
    if len(units) < 2:
        return 1
    rng = np.random.default_rng(0)
    samples = rng.multivariate_normal(np.zeros(len(units)), units @ units.T, _SAMPLES, method="eigh")
    return max(round(float(np.quantile(np.abs(samples).max(1), 1 - 2 * TAIL)) / NormalDist().inv_cdf(1 - TAIL), 2), 1)


def simultaneous(estimates: Sequence[Estimate], family: Sequence[PerDraw]) -> list[Estimate]:
    """The differences' intervals, widened so that all of them hold the truth in 95% of studies.

    Each estimate has an interval, and `family` has its draws.
    """
    stretch, widened = _stretch(family) if family else 1, []
    for each, values in zip(estimates, family, strict=True):
        assert each.lo is not None and each.hi is not None
        centre = float(np.nanmedian(values))
        lo, hi = (centre + stretch * (bound - centre) for bound in (each.lo, each.hi))
        widened.append(Estimate(each.value, max(lo, min(each.lo, -100)), min(hi, max(each.hi, 100))))
    return widened


def is_clear(lo: float | None, hi: float | None) -> bool:
    """Whether an interval leaves out zero."""
    return lo is not None and hi is not None and (lo > 0 or hi < 0)


def subjects_needed(lo: float, hi: float, subjects: int) -> int:
    """About how many subjects would narrow an interval to `RESOLVED_POINTS` on each side."""
    return round(float(f"{subjects * ((hi - lo) / 2 / RESOLVED_POINTS) ** 2:.2g}"))
