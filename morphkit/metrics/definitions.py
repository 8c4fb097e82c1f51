"""Every metric that morphkit reports: its name, its label, its limits and its kind of interval."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from morphkit.metrics.bootstrap import Estimate, PerDraw, interval, rate_interval


class Interval(Enum):
    """How a metric's draws become its interval; see `bootstrap.rate_interval`."""

    NONE = auto()  # a count, or a value that has no draws
    PERCENTILE = auto()  # a value without limits
    SUBJECT_RATE = auto()  # a rate to which each subject adds its own share
    PAIR_RATE = auto()  # a rate over pairs of subjects
    MORPH_RATE = auto()  # a rate over pairs that rests on a threshold's few scores, and so is bias-corrected


@dataclass(frozen=True)
class Metric:
    name: str  # as in results.csv
    label: str
    interval: Interval
    limits: tuple[float, float] = (0, 100)
    of_bona_fides: bool = False  # a detector's rate that is counted over bona fides, and not over morphs

    def estimate(self, values: PerDraw, subjects: int, count: int | None = None) -> Estimate:
        """The value and its interval, from the value in each draw of that many subjects and `count` items."""
        if self.interval in (Interval.NONE, Interval.PERCENTILE):
            return interval(values[: 1 if self.interval is Interval.NONE else None])
        pairs = None if self.interval is Interval.SUBJECT_RATE else count
        corrected = self.interval is Interval.MORPH_RATE
        return rate_interval(values, subjects, limits=self.limits, pairs=pairs, corrected=corrected)

    def variant(self, suffix: str) -> "Metric":
        """The same metric in a special case, which the suffix of its name tells."""
        return replace(self, name=self.name + suffix)

    def difference(self, suffix: str) -> "Metric":
        """The paired difference between two of its values on the same draws, in points."""
        span = self.limits[1] - self.limits[0]
        return Metric(self.name + suffix, f"Change in {self.label}", Interval.SUBJECT_RATE, (-span, span))


OPERATING_PERCENTS = {"0p1": 0.1, "1": 1.0, "5": 5.0, "10": 10.0}

_TABLE = [
    # A recogniser on bona fides
    Metric("threshold", "Threshold", Interval.PERCENTILE),
    Metric("fmr", "FMR", Interval.PAIR_RATE),
    Metric("fnmr", "FNMR", Interval.SUBJECT_RATE),
    Metric("eer", "EER", Interval.SUBJECT_RATE),
    Metric("failures", "Comparisons that failed", Interval.NONE),
    Metric("fmr_error_bound", "Most that thinning adds to an FMR", Interval.NONE),
    # A recogniser on morphs
    Metric("minmax_mmpmr", "MinMax MMPMR", Interval.MORPH_RATE),
    Metric("prodavg_mmpmr", "ProdAvg MMPMR", Interval.MORPH_RATE),
    Metric("prodavg_mmpmr_matched", "ProdAvg MMPMR, threshold set on matched pairs", Interval.MORPH_RATE),
    Metric("prodavg_mmpmr_alone", "ProdAvg MMPMR, threshold set within the group", Interval.MORPH_RATE),
    Metric("rmmr", "RMMR", Interval.MORPH_RATE, limits=(0, 200)),
    Metric("ftar", "FTAR", Interval.SUBJECT_RATE),
    Metric("gmap_ma", "G-MAP-MA", Interval.MORPH_RATE),
    Metric("gmap_ma_acquired", "G-MAP-MA without failures to acquire", Interval.MORPH_RATE),
    # A group of recognisers
    Metric("gmap_mamf", "G-MAP-MAMF", Interval.MORPH_RATE),
    Metric("gmap", "G-MAP", Interval.MORPH_RATE),
    Metric("map", "MAP", Interval.MORPH_RATE),  # with the suffix _r{probes}_c{systems}
    # A detector, or a recogniser's scores taken as one
    Metric("d_eer", "D-EER", Interval.SUBJECT_RATE),
    *(
        Metric(f"apcer_at_bpcer_{suffix}", f"MACER at {percent:g}% BSCER", Interval.SUBJECT_RATE)
        for suffix, percent in OPERATING_PERCENTS.items()
    ),
    *(
        Metric(f"bpcer_at_apcer_{suffix}", f"BSCER at {percent:g}% MACER", Interval.SUBJECT_RATE, of_bona_fides=True)
        for suffix, percent in OPERATING_PERCENTS.items()
    ),
    Metric("apcer", "Morphs missed", Interval.SUBJECT_RATE),
    Metric("bpcer", "Bona fides called morphs", Interval.SUBJECT_RATE, of_bona_fides=True),
    Metric("bpcer_unwarped", "Bona fides called morphs", Interval.SUBJECT_RATE, of_bona_fides=True),
    Metric("bpcer_warped", "Warped bona fides called morphs", Interval.SUBJECT_RATE, of_bona_fides=True),
    Metric("not_scored", "Images without a score", Interval.NONE),
    Metric("gate", "Morphs that pass the gate", Interval.MORPH_RATE),  # with the suffix _{recogniser}
    # Fidelity
    Metric("fid", "FID", Interval.NONE),
    Metric("kid", "KID", Interval.NONE),
    Metric("fid_floor", "FID's floor", Interval.NONE),
    Metric("kid_floor", "KID's floor", Interval.NONE),
    Metric("kid_error_bound", "KID's error from sampled pairs", Interval.NONE),
    Metric("fid_bona_fides", "Bona fides", Interval.NONE),
    # The shape of 3D morphs
    Metric("registration_residual_mm", "Registration residual", Interval.NONE),
    Metric("depth_to_first_mm", "Morph to first", Interval.NONE),
    Metric("depth_to_second_mm", "Morph to second", Interval.NONE),
    Metric("depth_between_mm", "First to second", Interval.NONE),
    # Counts of images
    Metric("unusable_photos", "Unusable samples", Interval.NONE),
    Metric("not_made", "Not made", Interval.NONE),
    Metric("left_out", "Left out", Interval.NONE),
    Metric("left_out_of_colour", "Left out of the colour results", Interval.NONE),
    Metric("pending", "Not scanned yet", Interval.NONE),
]
METRICS = {metric.name: metric for metric in _TABLE}


def labels(*names: str) -> dict[str, str]:
    """The label of each named metric."""
    return {name: METRICS[name].label for name in names}
