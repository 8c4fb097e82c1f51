"""G-MAP and the MAP matrix, for each group of systems."""

from collections import defaultdict

import numpy as np

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.state import Evaluation
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.vulnerability import attack_potential
from morphkit.study.plan import Scenario


def _add_group(found: Evaluation, group: str, systems: list[str], scenario: Scenario) -> None:
    collector, weakest = found.collector, defaultdict[str, list[Rate]](list)
    for method in found.plan.methods_in(scenario):
        if not all(method in found.attempts[system, scenario] for system in systems):
            continue  # a bound, which a system without templates does not have
        case, attempts = (
            found.case(method, scenario, group),
            [found.attempts[each, scenario][method] for each in systems],
        )
        size = len(attempts[0]), attempts[0].subjects
        for suffix in ("", "_acquired"):
            each = [collector.rates[case._replace(system=system), METRICS[f"gmap_ma{suffix}"]] for system in systems]
            least = Rate(np.min([rate.values for rate in each], axis=0), *size)
            collector.add(case, METRICS["gmap_mamf"].variant(suffix), least)
            if method not in found.plan.controls:
                weakest[suffix].append(least)
        matrix = attack_potential(attempts, [found.thresholds[system, scenario] for system in systems], found.draws)
        for row, column in np.ndindex(matrix.shape[:2]):
            collector.add(case, METRICS["map"].variant(f"_r{row + 1}_c{column + 1}"), Rate(matrix[row, column], *size))
    for suffix, rates in weakest.items():
        values, counts, subjects = zip(*rates, strict=True)
        mean = Rate(np.mean(values, axis=0), sum(counts), min(subjects))
        collector.add(found.case("", scenario, group), METRICS["gmap"].variant(suffix), mean)


def add_attack_potential(found: Evaluation) -> None:
    """Add G-MAP over the systems and then over the methods, and the MAP matrix."""
    for group, systems in found.summary.groups.items():
        for scenario in found.plan.scenarios:
            _add_group(found, group, systems, scenario)
