"""Rates by gender and by ethnicity."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.results import Group
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.evaluation.summary import FalseMatches
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.scenario import among
from morphkit.metrics.vulnerability import morph_rates, prodavg_rates
from morphkit.study.plan import DIGITAL_SCENARIO, ComparisonPlan

_FEWEST_FALSE_MATCHES = 5  # for a finding on who supplies them


def largest_groups(plan: ComparisonPlan) -> dict[str, str]:
    """Each attribute's group with the most subjects, from which the others' differences are taken."""
    by_size = sorted(plan.groups(), key=lambda group: group[2].sum())
    return {attribute: group for attribute, group, _ in by_size}


def _add_rates(found: Evaluation, scored: Scored, group: Group, members: NDArray[np.bool_]) -> tuple[int, int]:
    """Add a group's rates. Returns the numbers of its false matches and of its non-mated comparisons."""
    add, threshold = partial(found.collector.add_to_group, group), scored.threshold
    mated, non_mated = among(scored.scores.bona_fide, members).tallies(found.draws)
    add(scored.case(), METRICS["fnmr"], Rate(mated.percent_not_above(threshold), mated.count, mated.subjects))
    add(scored.case(), METRICS["fmr"], Rate(non_mated.percent_above(threshold), non_mated.count, non_mated.subjects))
    alone = scored.scenario == DIGITAL_SCENARIO and scored.sets_threshold
    within = [non_mated.threshold_at(found.settings.fmr_percent)] if alone else []
    for method, attempts in scored.scores.morphs.items():
        own = attempts.select(members[attempts.owners].min(1))
        rates = morph_rates(own, threshold, found.draws)
        if within:
            rates["prodavg_mmpmr_alone"] = prodavg_rates(own, within, found.draws)[0]
        for name, values in rates.items():
            add(scored.case(method), METRICS[name], Rate(values, len(own), own.subjects))
    return int(non_mated.above(threshold)[0]), non_mated.count + non_mated.failures


def _add_differences(found: Evaluation, scored: Scored, group: Group, base: Group) -> None:
    rates = found.collector.group_rates
    compared = [("", "fmr"), ("", "fnmr"), *((method, "prodavg_mmpmr") for method in scored.scores.morphs)]
    for case, metric in ((scored.case(method), METRICS[name]) for method, name in compared):
        difference = rates[group, case, metric].minus(rates[base, case, metric])
        found.collector.add_to_group(group, case, metric.difference("_difference_from_largest"), difference)


def _add_false_matches(
    found: Evaluation, scored: Scored, largest: dict[str, str], counts: dict[Group, tuple[int, int]]
) -> None:
    """Note each group that has most of the false matches, and over twice its share of the comparisons within groups."""
    total = int(scored.tallies[1].above(scored.threshold)[0])
    for group, (count, compared) in counts.items():
        within_groups = sum(each for (attribute, _), (_, each) in counts.items() if attribute == group[0])
        if count >= _FEWEST_FALSE_MATCHES and 2 * count > total and count / total > 2 * compared / within_groups:
            found.summary.false_matches.append(
                FalseMatches(system=scored.system, group=group, count=count, total=total, largest=largest[group[0]])
            )


def add_demographics(found: Evaluation, scored: Scored) -> None:
    """Add each group's rates at the threshold of all subjects. A comparison is in a group if both its subjects are."""
    counts = {
        (attribute, group): _add_rates(found, scored, (attribute, group), members)
        for attribute, group, members in found.plan.groups()
    }
    if scored.scenario == DIGITAL_SCENARIO and (largest := largest_groups(found.plan)):
        _add_false_matches(found, scored, largest, counts)
        for attribute, group, _ in found.plan.groups():
            if group != largest[attribute]:
                _add_differences(found, scored, (attribute, group), (attribute, largest[attribute]))
