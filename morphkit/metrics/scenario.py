"""One system in one scenario: its scores, and its figures in every draw."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws, PerDraw
from morphkit.metrics.tally import Tally, equal_error_rate
from morphkit.metrics.vulnerability import Attempts, failure_rate, morph_rates, without_failures

BAND = 3.0 ** np.array([-1, -0.5, 0, 0.5, 1])
"""The multiples of the target FMR over which a rate is averaged, so that no single score decides it."""


class BonaFides(Protocol):
    """A system's comparisons of references with probes, whether they are listed or scored when needed."""

    @property
    def mated(self) -> "Comparisons": ...

    def tallies(self, draws: Draws | None = None) -> tuple[Tally, Tally]:
        """Mated scores, weighted by their subject; and non-mated ones, by both of theirs."""

    def within(self, cells: NDArray[np.int64], allowed: NDArray[np.bool_]) -> "BonaFides":
        """The comparisons between subjects whose cells are `allowed`, which is cells x cells and symmetric."""


def among(bona_fide: BonaFides, members: NDArray[np.bool_]) -> BonaFides:
    """The comparisons in which both subjects are members."""
    return bona_fide.within(members.astype(np.int64), np.diag([False, True]))


@dataclass(frozen=True)
class Comparisons:
    """Listed scores of references against probes. Higher is a match; NaN is a failure to acquire."""

    scores: NDArray[np.float64]
    subjects: NDArray[Any]  # scores x 2: the reference's and the probe's subject numbers

    def tallies(self, draws: Draws | None = None) -> tuple[Tally, Tally]:
        mated = self.subjects[:, 0] == self.subjects[:, 1]
        return (
            Tally(self.scores[mated], self.subjects[mated, :1], draws),
            Tally(self.scores[~mated], self.subjects[~mated], draws),
        )

    @property
    def mated(self) -> "Comparisons":
        return self.select(self.subjects[:, 0] == self.subjects[:, 1])

    def within(self, cells: NDArray[np.int64], allowed: NDArray[np.bool_]) -> "Comparisons":
        return self.select(allowed[cells[self.subjects[:, 0]], cells[self.subjects[:, 1]]])

    def select(self, kept: NDArray[np.bool_]) -> "Comparisons":
        return Comparisons(self.scores[kept], self.subjects[kept])


def band_thresholds(non_mated: Tally, fmr_percent: float) -> list[PerDraw]:
    """The thresholds at the `BAND`'s FMRs. The first is NaN if there are too few scores for it."""
    # Past a third, the band would reach an FMR of 100%.
    return [non_mated.threshold_at(min(float(f"{fmr_percent * each:.12g}"), 99)) for each in BAND]


def verification_figures(mated: Tally, non_mated: Tally, threshold: PerDraw) -> dict[str, PerDraw]:
    return {
        "fmr": non_mated.percent_above(threshold),
        "fnmr": mated.percent_not_above(threshold),
        "eer": equal_error_rate(mated, non_mated),
    }


def morph_figures(attempts: Attempts, threshold: PerDraw, fnmr: PerDraw, draws: Draws) -> dict[str, PerDraw]:
    figures = morph_rates(attempts, threshold, draws)
    figures |= {"rmmr": figures["minmax_mmpmr"] + fnmr, "ftar": failure_rate(attempts, draws)}
    acquired = morph_rates(without_failures(attempts), threshold, draws) if figures["ftar"][0] > 0 else figures
    return {**figures, "gmap_ma_acquired": acquired["gmap_ma"]}
