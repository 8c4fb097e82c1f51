"""The threshold at which a system would stop most morphs."""

from collections.abc import Sequence

import numpy as np

from morphkit.metrics.bootstrap import Draws, PerDraw
from morphkit.metrics.vulnerability import Attempts, rate_tally


def thresholds_at_mmpmr(attempts: Attempts, targets: Sequence[float], draws: Draws) -> list[PerDraw]:
    """For each target in percent, the lowest threshold at which the ProdAvg MMPMR does not exceed it, in each draw.

    It is NaN if the target is less than one morph, or if the rate stays under the target at every threshold.
    """
    tally, unset = rate_tally(attempts, "prodavg_mmpmr", draws), np.full(draws.shape[1], np.nan)
    found = (tally.threshold_at(target) if target * len(attempts) >= 100 else unset for target in targets)
    return [np.where(np.isinf(each), np.nan, each) for each in found]
