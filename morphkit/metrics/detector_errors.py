"""A morph detector's error rates. MACER: morphs called bona fide. BSCER: bona fides called morphs.

The metrics' names keep the older terms, APCER and BPCER.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.metrics.bootstrap import Draws, PerDraw
from morphkit.metrics.definitions import OPERATING_PERCENTS
from morphkit.metrics.tally import Tally, equal_error_rate, unresolved


@dataclass(frozen=True)
class DetectorErrors:
    figures: dict[str, PerDraw]  # d_eer, apcer_at_bpcer_*, bpcer_at_apcer_*
    notes: dict[str, str]  # why a figure is NaN
    bona_fides: int
    morphs: int
    failures: int


def detection_rates(
    bona_fide: ArrayLike,
    morph: ArrayLike,
    *,
    higher_is_morph: bool = True,
    bona_fide_owners: NDArray[Any] | None = None,
    morph_owners: NDArray[Any] | None = None,
    draws: Draws | None = None,
) -> DetectorErrors:
    """The rates in each draw. The fixed rate never exceeds its target; NaN scores are counted and left out."""

    def tallies(higher: bool) -> tuple[Tally, Tally]:
        return (
            Tally(bona_fide, bona_fide_owners, draws, higher_is_match=higher),
            Tally(morph, morph_owners, draws, higher_is_match=higher),
        )

    genuine, attacks = tallies(higher_is_morph)
    figures, notes = {"d_eer": equal_error_rate(attacks, genuine)}, {}
    sides = {
        "apcer_at_bpcer": (genuine, attacks, "a BSCER", "bona fide scores"),
        "bpcer_at_apcer": (*tallies(not higher_is_morph)[::-1], "a MACER", "morph scores"),
    }
    for name, (fixed, other, rate, what) in sides.items():
        for suffix, target in OPERATING_PERCENTS.items():
            thresholds = fixed.threshold_at(target)
            figures[f"{name}_{suffix}"] = other.percent_not_above(thresholds)
            if np.isnan(thresholds[0]):
                notes[f"{name}_{suffix}"] = f"{rate} of {unresolved(target, fixed.count, what)}"
    return DetectorErrors(figures, notes, genuine.count, attacks.count, genuine.failures + attacks.failures)
