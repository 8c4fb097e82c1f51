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
from morphkit.metrics.scenario import Comparisons, verification_figures
from morphkit.metrics.tally import oriented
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


def _worse_than_chance(eer: float, smaller_class: int) -> bool:
    return bool(eer > 50 + min(10, 150 / np.sqrt(smaller_class)))


def verification_summary(
    mated: ScoreList, non_mated: ScoreList, *, higher_is_match: bool, fmr_percent: float
) -> Summary:
    found = verification(
        mated.of_class(True), non_mated.of_class(False), higher_is_match=higher_is_match, fmr_percent=fmr_percent
    )
    if _worse_than_chance(found.eer, min(found.mated, found.non_mated)):
        side, advice = ("lower", "add") if higher_is_match else ("higher", "leave out")
        raise MorphkitError(
            f"the mated scores are {side} than the non-mated ones (EER {found.eer:.1f}%), the wrong side for the "
            f"stated polarity; {advice} --distance, or swap the files"
        )
    summary = {**asdict(found), "higher_is_match": higher_is_match}
    if mated is non_mated and mated.subjects is not None:
        numbers, draws = _numbered(mated.subjects)
        genuine, impostor = Comparisons(oriented(mated.scores, higher_is_match), numbers).tallies(draws)
        figures = verification_figures(genuine, impostor, impostor.threshold_at(fmr_percent))
        summary |= _values({name: figures[name] for name in ("eer", "fnmr")}, genuine.subjects)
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
    matrix = attack_potential(list(systems.values()), [each[:1] for each in at.values()])[..., 0]
    return {
        "morphs": len(first),
        "systems": {
            name: {**_values(figures[name], first.subjects), "failures": int(np.isnan(each.scores[each.real]).sum())}
            for name, each in systems.items()
        },
        **_values({"gmap_mamf": np.min([each["gmap_ma"] for each in figures.values()], axis=0)}, first.subjects),
        "map": matrix.tolist(),
        "map_counts": np.rint(matrix * len(first) / 100).astype(int).tolist(),
    }


def detection_summary(bona_fide: ScoreList, morph: ScoreList, *, higher_is_morph: bool | None) -> Summary:
    """A detector's error rates.

    With no stated polarity a morph scores high, and scores that say otherwise are refused.
    """
    genuine, attacks = bona_fide.of_class(False), morph.of_class(True)
    checked_tally(genuine, "bona fide", True)  # refuses a class without a score
    checked_tally(attacks, "morph", True)
    is_morph = np.ones(len(morph.scores), bool) if morph.positive is None else morph.positive
    numbers, draws = _numbered(morph.subjects) if bona_fide is morph and morph.subjects is not None else (None, None)

    def rates(chosen: NDArray[np.bool_]) -> DetectorErrors:
        return detection_rates(
            genuine,
            morph.scores[chosen],
            higher_is_morph=higher_is_morph is not False,
            bona_fide_owners=None if numbers is None else numbers[~is_morph, :1],
            morph_owners=None if numbers is None else numbers[chosen],
            draws=draws,
        )

    pooled, subjects = rates(is_morph), 0 if draws is None else len(draws)
    d_eer = interval(pooled.figures["d_eer"]).value or 0
    if higher_is_morph is None and _worse_than_chance(d_eer, min(pooled.bona_fides, pooled.morphs)):
        raise MorphkitError(
            f"the morphs score lower than the bona fides (D-EER {d_eer:.1f}%), the wrong side for the default "
            "polarity; say --low-is-morph, or --high-is-morph if the detector is that bad"
        )
    summary = _values(pooled.figures, subjects)
    summary |= {"bona_fides": pooled.bona_fides, "morphs": pooled.morphs, "failures": pooled.failures}
    if morph.methods is not None:
        each = {str(name): rates(is_morph & (morph.methods == name)) for name in np.unique(morph.methods[is_morph])}
        worst = {name: np.max([one.figures[name] for one in each.values()], axis=0) for name in pooled.figures}
        summary["methods"] = {name: _values(one.figures, subjects) for name, one in each.items()}
        summary["worst_method"] = _values(worst, subjects)
    return {**summary, "notes": pooled.notes}
