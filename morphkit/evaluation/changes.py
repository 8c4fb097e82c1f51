"""What each medium changes."""

from itertools import combinations

from morphkit.evaluation.state import Evaluation
from morphkit.study.plan import DIGITAL_SCENARIO, scenarios_of

_COMPARED = ("prodavg_mmpmr", "minmax_mmpmr", "fnmr")


def add_changes(found: Evaluation) -> None:
    """Add paired differences from the digital scenario, and between two media in the same kind of scenario."""
    bases = [(scenario, DIGITAL_SCENARIO, "_change") for scenario in found.plan.scenarios[1:]]
    for first, second in combinations(found.plan.media, 2):
        pairs = zip(scenarios_of(second), scenarios_of(first), strict=True)
        bases += [(scenario, base, f"_change_from_{first}") for scenario, base in pairs]
    rates = [(case, metric) for case, metric in found.collector.rates if metric.name in _COMPARED]
    for scenario, base, suffix in bases:
        for case, metric in rates:
            if (case.enrolled, case.probe) == scenario:
                found.collector.add_difference(case, metric, found.case(case.method, base, case.system), suffix)
