"""A system's rates at other thresholds than its main one: at further FMRs, and where it would stop most morphs."""

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.metrics.defence import thresholds_at_mmpmr
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.tally import oriented, unresolved
from morphkit.metrics.vulnerability import morph_rates
from morphkit.study.layout import DIGITAL
from morphkit.study.params import EvaluationSettings

DEFENCE_PERCENTS = (10, 1)


def at_fmr(percent: float) -> str:
    """The end of a metric's name at an FMR, such as _at_fmr_0p01."""
    return f"_at_fmr_{percent:f}".rstrip("0").rstrip(".").replace(".", "p")


def at_mmpmr(percent: int) -> str:
    """The end of a metric's name at the threshold that brings the MMPMR down to a rate."""
    return f"_at_mmpmr_{percent}"


def further_fmrs(settings: EvaluationSettings, *, fixed: bool) -> list[float]:
    """The FMRs of `also_fmr_percent`; for a system with a fixed threshold, the study's own FMR too."""
    wanted = {*settings.also_fmr_percent, settings.fmr_percent} - (set() if fixed else {settings.fmr_percent})
    return sorted(wanted, reverse=True)


def add_further_fmrs(found: Evaluation, scored: Scored) -> None:
    """Add the threshold, the FNMR and the MMPMRs at each further FMR, set in this scenario."""
    (mated, non_mated), add = scored.tallies, found.collector.add
    for percent in further_fmrs(found.settings, fixed=scored.is_fixed):
        threshold, suffix = non_mated.threshold_at(percent), at_fmr(percent)
        if percent * non_mated.count < 100:
            found.summary.notes[suffix] = f"an FMR of {unresolved(percent, non_mated.count, 'non-mated scores')}"
        native = oriented(threshold, scored.scores.higher_is_match)
        add(scored.case(), METRICS["threshold"].variant(suffix), Rate(native, non_mated.count, non_mated.subjects))
        misses = Rate(mated.percent_not_above(threshold), mated.count, mated.subjects)
        add(scored.case(), METRICS["fnmr"].variant(suffix), misses)
        for method, attempts in scored.scores.morphs.items():
            rates = morph_rates(attempts, threshold, found.draws)
            for name in ("minmax_mmpmr", "prodavg_mmpmr"):
                add(
                    scored.case(method),
                    METRICS[name].variant(suffix),
                    Rate(rates[name], len(attempts), attempts.subjects),
                )


def add_defence(found: Evaluation, scored: Scored) -> None:
    """Add the thresholds that bring each method's ProdAvg MMPMR down to 10% and to 1%, and the FNMR at each."""
    mated, add = scored.tallies[0], found.collector.add
    for method, attempts in scored.scores.morphs.items():
        if scored.scenario[1] != DIGITAL or method in found.plan.controls:
            continue
        thresholds = thresholds_at_mmpmr(attempts, DEFENCE_PERCENTS, found.draws)
        for percent, threshold in zip(DEFENCE_PERCENTS, thresholds, strict=True):
            suffix, native = at_mmpmr(percent), oriented(threshold, scored.scores.higher_is_match)
            if percent * len(attempts) < 100:
                found.summary.notes[suffix] = f"an MMPMR of {unresolved(percent, len(attempts), 'morphs')}"
            add(
                scored.case(method),
                METRICS["threshold"].variant(suffix),
                Rate(native, len(attempts), attempts.subjects),
            )
            misses = Rate(mated.percent_not_above(threshold), mated.count, mated.subjects)
            add(scored.case(method), METRICS["fnmr"].variant(suffix), misses)
