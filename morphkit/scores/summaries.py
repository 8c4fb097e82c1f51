"""What `morphkit metrics` prints. Intervals come only where a file names its subjects."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.metrics.bootstrap import Draws, PerDraw, draw_subjects, interval
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.detector_errors import DetectorErrors, detection_rates
from morphkit.metrics.polarity import worse_than_chance
from morphkit.metrics.scenario import Comparisons, verification_figures
from morphkit.metrics.tally import Tally, oriented
from morphkit.metrics.verification import checked_tally, verification
from morphkit.metrics.vulnerability import Attempts, attack_potential, failure_rate, morph_rates
from morphkit.scores.lists import ScoreList
from morphkit.scores.thresholds import Thresholds

Summary = dict[str, Any]
_MAX_SUBJECTS = 50_000  # for intervals


def _numbered(subjects: NDArray[np.str_]) -> tuple[NDArray[np.int64], Draws | None]:
    """Each subject's number, with -1 for none; and the bootstrap's draws."""
    names, numbers = np.unique(subjects, return_inverse=True)
    numbers, count = numbers.reshape(subjects.shape) - (names[0] == ""), int(np.count_nonzero(names != ""))
    return numbers, draw_subjects(count) if count <= _MAX_SUBJECTS else None


def _values(figures: Mapping[str, PerDraw], subjects: int) -> Summary:
    estimates = {name: METRICS[name].estimate(figure, subjects) for name, figure in figures.items()}
    bounds = {name: [each.lo, each.hi] for name, each in estimates.items() if each.lo is not None}
    return {**{name: each.value for name, each in estimates.items()}, **({"intervals": bounds} if bounds else {})}


def verification_summary(
    mated: ScoreList, non_mated: ScoreList, *, higher_is_match: bool, fmr_percent: float, threshold: float | None = None
) -> Summary:
    """A recogniser's EER, and its errors at the threshold for `fmr_percent` or at a given one."""
    found = verification(
        mated.of_class(True), non_mated.of_class(False), higher_is_match=higher_is_match, fmr_percent=fmr_percent
    )
    if worse_than_chance(found.eer, min(found.mated, found.non_mated)):
        side, advice = ("lower", "add") if higher_is_match else ("higher", "leave out")
        raise MorphkitError(
            f"the mated scores are {side} than the non-mated ones (EER {found.eer:.1f}%), the wrong side for the "
            f"stated polarity; {advice} --distance, or swap the files"
        )
    summary = {**asdict(found), "higher_is_match": higher_is_match}
    fixed = None if threshold is None else oriented([threshold], higher_is_match)
    if fixed is not None:
        classes = ((mated, True), (non_mated, False))
        genuine, impostor = (Tally(each.of_class(side), higher_is_match=higher_is_match) for each, side in classes)
        rates = {"fmr": impostor.percent_above(fixed).item(), "fnmr": genuine.percent_not_above(fixed).item()}
        summary |= {"threshold": threshold, **rates, "note": None}
        summary.pop("fmr_percent", None)
    if mated is non_mated and mated.subjects is not None:
        numbers, draws = _numbered(mated.subjects)
        genuine, impostor = Comparisons(oriented(mated.scores, higher_is_match), numbers).tallies(draws)
        at = impostor.threshold_at(fmr_percent) if fixed is None else np.repeat(fixed, len(impostor.total))
        figures = verification_figures(genuine, impostor, at)
        names = ("eer", "fnmr") if fixed is None else ("eer", "fmr", "fnmr")
        summary |= _values({name: figures[name] for name in names}, genuine.subjects)
    return summary


def morphs_summary(systems: Mapping[str, Attempts], thresholds: Thresholds) -> Summary:
    """The rates of morphs on each system. The thresholds are given, so the intervals leave out their uncertainty."""
    first = next(iter(systems.values()))
    # MAP's own files call every morph's contributors S1 and S2, which names no subject.
    named = first.owners.shape[1] < first.subjects <= _MAX_SUBJECTS
    draws = draw_subjects(first.subjects) if named else None
    at = {name: np.full(1 if draws is None else draws.shape[1], oriented(*thresholds[name])) for name in systems}
    figures = {
        name: {**morph_rates(attempts, at[name], draws), "ftar": failure_rate(attempts, draws)}
        for name, attempts in systems.items()
    }
    drawn = attack_potential(list(systems.values()), list(at.values()), draws)
    matrix, cells = drawn[..., 0], [[METRICS["map"].estimate(cell, first.subjects) for cell in row] for row in drawn]
    return {
        "morphs": len(first),
        "systems": {
            name: {**_values(figures[name], first.subjects), "failures": int(np.isnan(each.scores[each.real]).sum())}
            for name, each in systems.items()
        },
        **_values({"gmap_mamf": np.min([each["gmap_ma"] for each in figures.values()], axis=0)}, first.subjects),
        "map": matrix.tolist(),
        **({"map_intervals": [[[cell.lo, cell.hi] for cell in row] for row in cells]} if named else {}),
        "map_counts": np.rint(matrix * len(first) / 100).astype(int).tolist(),
    }


def detection_summary(
    bona_fide: ScoreList, morph: ScoreList, *, higher_is_morph: bool | None, threshold: float | None = None
) -> Summary:
    """A detector's error rates.

    With no stated polarity a morph scores high, and scores that say otherwise are refused.
    """
    genuine, attacks = bona_fide.of_class(False), morph.of_class(True)
    checked_tally(genuine, "bona fide", True)  # refuses a class without a score
    checked_tally(attacks, "morph", True)
    is_morph = np.ones(len(morph.scores), bool) if morph.positive is None else morph.positive
    numbers, draws = _numbered(morph.subjects) if bona_fide is morph and morph.subjects is not None else (None, None)

    def rates(chosen: NDArray[np.bool_]) -> DetectorErrors:
        higher, scores = higher_is_morph is not False, morph.scores[chosen]
        good, bad = (None, None) if numbers is None else (numbers[~is_morph, :1], numbers[chosen])
        found = detection_rates(
            genuine, scores, higher_is_morph=higher, bona_fide_owners=good, morph_owners=bad, draws=draws
        )
        if threshold is not None:
            at = np.full(1 if draws is None else draws.shape[1], oriented(threshold, higher))
            found.figures["apcer"] = Tally(scores, bad, draws, higher_is_match=higher).percent_not_above(at)
            found.figures["bpcer"] = Tally(genuine, good, draws, higher_is_match=higher).percent_above(at)
        return found

    pooled, subjects = rates(is_morph), 0 if draws is None else len(draws)
    d_eer = interval(pooled.figures["d_eer"]).value or 0
    if higher_is_morph is None and worse_than_chance(d_eer, min(pooled.bona_fides, pooled.morphs)):
        raise MorphkitError(
            f"the morphs score lower than the bona fides (D-EER {d_eer:.1f}%), the wrong side for the default "
            "polarity; say --low-is-morph, or --high-is-morph if the detector is that bad"
        )
    summary = ({} if threshold is None else {"threshold": threshold}) | _values(pooled.figures, subjects)
    summary |= {"bona_fides": pooled.bona_fides, "morphs": pooled.morphs, "failures": pooled.failures}
    if morph.methods is not None:
        each = {str(name): rates(is_morph & (morph.methods == name)) for name in np.unique(morph.methods[is_morph])}
        worst = {name: np.max([one.figures[name] for one in each.values()], axis=0) for name in pooled.figures}
        summary["methods"] = {name: _values(one.figures, subjects) for name, one in each.items()}
        summary["worst_method"] = _values(worst, subjects)
    return {**summary, "notes": pooled.notes}
