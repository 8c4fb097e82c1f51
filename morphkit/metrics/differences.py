"""Intervals for a family of paired differences, which allow for their number."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from morphkit.metrics.bootstrap import TAIL, Estimate, PerDraw

RESOLVED_POINTS = 5
_SAMPLES = 10_000
_DECIMALS = 9
_ROUNDING = 2e-6  # of a rate; some are summed in float32
_NORMAL = NormalDist()


def difference(values: PerDraw, base: PerDraw) -> PerDraw:
    """One rate minus another in each draw. It is exactly 0 where they differ only by rounding."""
    gaps = values - base
    return np.where(np.abs(gaps) <= _ROUNDING * np.abs(base), 0.0, gaps)


def _critical_value(family: Sequence[PerDraw], risk: float) -> float:
    """The size that any of some normal variables passes with that risk, if they are correlated as the draws are.

    It is 1.96 for one at 5%. Differences that move together raise it less than Bonferroni's rule would.
    """
    centred = np.nan_to_num([values[1:] - np.nanmean(values) for values in family])
    norms, alone = np.linalg.norm(centred, axis=1), _NORMAL.inv_cdf(1 - risk / 2)
    units = centred[norms > 1e-6] / norms[norms > 1e-6, None]
    if len(units) < 2:
        return alone
    variances, axes = np.linalg.eigh(units @ units.T)
    root = (axes * np.sqrt(variances.clip(0))) @ axes.T  # unlike the axes, it is the same on every machine
    samples = np.random.default_rng(0).standard_normal((_SAMPLES, len(units))) @ root
    return max(round(float(np.quantile(np.abs(samples).max(1), 1 - risk)), 2), alone)


def _widened(plain: Estimate, values: PerDraw, critical: float) -> Estimate:
    """The interval between the draws' quantiles at a normal critical value. Past the last draws, it is extrapolated."""
    others = values[1:][np.isfinite(values[1:])]
    if plain.lo is None or plain.hi is None:
        return plain
    tail = max(_NORMAL.cdf(-critical), 1 / max(len(others) + 1, 4))
    lo, middle, hi = np.quantile(others, [tail, 0.5, 1 - tail], method="weibull")
    lo, hi = np.clip(middle + (np.array([lo, hi]) - middle) * critical / _NORMAL.inv_cdf(1 - tail), -100, 100).tolist()
    lo, hi = round(lo, _DECIMALS) + 0.0, round(hi, _DECIMALS) + 0.0  # a bound of 0 must stay 0, or it would look clear
    return Estimate(plain.value, min(lo, plain.lo), max(hi, plain.hi))


def simultaneous(estimates: Sequence[Estimate], family: Sequence[PerDraw], *, families: int = 1) -> list[Estimate]:
    """The intervals of differences in points, widened so that all hold the truth in 95% of studies.

    `family` has each one's draws. Where there are several `families`, they share the 5% equally.
    """
    critical = _critical_value(family, 2 * TAIL / families) if family else 0
    return [_widened(each, values, critical) for each, values in zip(estimates, family, strict=True)]


def is_clear(lo: float | None, hi: float | None) -> bool:
    """Whether an interval leaves out zero."""
    return lo is not None and hi is not None and (lo > 0 or hi < 0)


def subjects_needed(lo: float, hi: float, subjects: int) -> int:
    """About how many subjects would narrow an interval to `RESOLVED_POINTS` on each side."""
    return round(float(f"{subjects * ((hi - lo) / 2 / RESOLVED_POINTS) ** 2:.2g}"))
