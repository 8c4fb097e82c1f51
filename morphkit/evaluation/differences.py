"""Paired differences between methods and between systems, each way round."""

from morphkit.evaluation.state import Evaluation
from morphkit.study.plan import DIGITAL_SCENARIO

_IN_EVERY_SCENARIO = ("prodavg_mmpmr",)
_DIGITAL_ONLY = ("gmap_ma", "gmap_ma_acquired", "gmap_mamf", "gmap_mamf_acquired")


def from_method(method: str) -> str:
    """The end of the name of a difference from a method."""
    return f"_difference_from_{method}"


def from_system(system: str) -> str:
    """The end of the name of a difference from a system."""
    return f"_difference_from_system_{system}"


def add_differences(found: Evaluation) -> None:
    """Add each method's difference from each other method, and each system's from each other system."""
    collector = found.collector
    for case, metric in list(collector.rates):
        is_digital = (case.enrolled, case.probe) == DIGITAL_SCENARIO
        if metric.name in _IN_EVERY_SCENARIO or (is_digital and metric.name in _DIGITAL_ONLY):
            for method in found.plan.morphs:
                collector.add_difference(case, metric, case._replace(method=method), from_method(method))
            for system in found.summary.systems if is_digital else ():
                collector.add_difference(case, metric, case._replace(system=system), from_system(system))
