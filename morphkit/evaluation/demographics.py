"""Rates by gender and by ethnicity."""

from functools import partial

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.vulnerability import morph_rates


def add_demographics(found: Evaluation, scored: Scored) -> None:
    """Add each group's rates at the threshold of all subjects. A comparison is in a group if both its subjects are."""
    threshold = scored.threshold
    for attribute, group, members in found.plan.groups():
        add = partial(found.collector.add_to_group, attribute, group)
        mated, non_mated = scored.scores.bona_fide.among(members).tallies(found.draws)
        add(scored.case(), METRICS["fnmr"], Rate(mated.percent_not_above(threshold), mated.count, mated.subjects))
        add(
            scored.case(), METRICS["fmr"], Rate(non_mated.percent_above(threshold), non_mated.count, non_mated.subjects)
        )
        for method, attempts in scored.scores.morphs.items():
            own = attempts.select(members[attempts.owners].min(1))
            for name, values in morph_rates(own, threshold, found.draws).items():
                add(scored.case(method), METRICS[name], Rate(values, len(own), own.subjects))
