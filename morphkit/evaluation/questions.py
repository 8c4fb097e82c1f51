"""The differences that findings may state, by question, with intervals that allow for their number."""

from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.demographics import largest_groups
from morphkit.evaluation.differences import from_method, from_system
from morphkit.evaluation.results import Case, Group
from morphkit.evaluation.state import Evaluation
from morphkit.evaluation.summary import Difference, Question
from morphkit.metrics.definitions import METRICS, Metric
from morphkit.metrics.differences import simultaneous
from morphkit.study.layout import DIGITAL

MOST_PERCENT = 50  # a system with a higher FNMR rejects most of its users
FEWEST_IN_GROUP = 10  # subjects; the draws of fewer say too little
_MMPMR = METRICS["prodavg_mmpmr"]


class _Asked(NamedTuple):
    case: Case
    metric: Metric
    rate: Rate
    base: str
    group: Group | None = None


def _asked(found: Evaluation, case: Case, metric: Metric, base: str) -> Iterator[_Asked]:
    if rate := found.collector.rates.get((case, metric)):
        yield _Asked(case, metric, rate, base)


def _media(found: Evaluation, methods: list[str]) -> Iterator[_Asked]:
    changes = "_change_kept", "_change_band"
    for method, system, scenario, suffix in product(methods, found.summary.judged, found.plan.scenarios, changes):
        yield from _asked(found, found.case(method, scenario, system), _MMPMR.difference(suffix), DIGITAL)


def _methods(found: Evaluation, methods: list[str]) -> Iterator[_Asked]:
    for (base, method), system in product(combinations(methods, 2), found.summary.judged):
        metric = METRICS[found.summary.headline].difference(from_method(base))
        yield from _asked(found, found.case(method, system=system), metric, base)


def _systems(found: Evaluation, methods: list[str]) -> Iterator[_Asked]:
    for (base, system), method in product(combinations(found.summary.judged, 2), methods):
        metric = METRICS[found.summary.headline].difference(from_system(base))
        yield from _asked(found, found.case(method, system=system), metric, base)


def _groups(found: Evaluation, methods: list[str]) -> Iterator[_Asked]:
    largest, rates = largest_groups(found.plan), found.collector.group_rates
    wanted = _MMPMR.difference("_difference_from_largest")
    for (group, case, metric), rate in rates.items():
        if metric == wanted and case.method in methods and case.system in found.summary.judged:
            base = largest[group[0]]
            if min(rate.subjects, rates[(group[0], base), case, _MMPMR].subjects) >= FEWEST_IN_GROUP:
                yield _Asked(case, metric, rate, base, group)


_QUESTIONS: dict[Question, Callable[[Evaluation, list[str]], Iterator[_Asked]]] = {
    "media": _media,
    "methods": _methods,
    "systems": _systems,
    "groups": _groups,
}


def _choose_systems(found: Evaluation) -> None:
    """Judge the systems that accept most of their users; baselines only if there is no other."""
    summary = found.summary
    misses = {
        name: found.collector.rates[found.case(system=name), METRICS["fnmr"]].values[0] for name in summary.systems
    }
    summary.rejecting = [name for name, fnmr in misses.items() if fnmr > MOST_PERCENT]
    usable = [name for name, fnmr in misses.items() if fnmr <= MOST_PERCENT]
    counted = {name for names in summary.groups.values() for name in names}
    summary.judged = [name for name in usable if name in counted] or usable


def add_questions(found: Evaluation) -> None:
    """Add to the summary whether media, methods, systems and groups differ."""
    _choose_systems(found)
    methods = [method for method in found.plan.morphs if method not in found.plan.controls]
    families = {
        question: family
        for question, ask in _QUESTIONS.items()
        if (family := [each for each in ask(found, methods) if np.isfinite(each.rate.values[0])])
    }
    for question, family in families.items():
        # A medium's changes are of the same images, and their draws overstate the chance of a false finding by far.
        # So they get a 5% of their own, and the other questions share one.
        sharing = 1 if question == "media" else len(families.keys() - {"media"})
        plain = [each.metric.estimate(each.rate.values, each.rate.subjects) for each in family]
        widened = simultaneous(plain, [each.rate.values for each in family], families=sharing)
        for each, estimate in zip(family, widened, strict=True):
            row = each.case.result(each.metric.name, estimate, each.rate.n)
            found.summary.differences.append(
                Difference(question=question, row=row, base=each.base, subjects=each.rate.subjects, group=each.group)
            )
