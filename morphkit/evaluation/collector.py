"""Collecting a dataset's results, for recognisers and detectors alike."""

from dataclasses import dataclass, field
from typing import NamedTuple

from morphkit.evaluation.results import Case, Result
from morphkit.metrics.bootstrap import Estimate, PerDraw
from morphkit.metrics.definitions import Metric


class Rate(NamedTuple):
    """A metric's value in each draw, and what it was counted over."""

    values: PerDraw
    n: int  # scores or morphs
    subjects: int


class Failure(NamedTuple):
    """One row of failures.csv."""

    dataset: str
    medium: str
    set: str
    name: str
    system: str  # empty if the image itself is unusable
    reason: str


@dataclass
class Collector:
    """The rows of results.csv, groups.csv and failures.csv. It keeps each rate's draws, for paired differences."""

    results: list[Result] = field(default_factory=list)
    by_group: list[tuple[str, str, Result]] = field(default_factory=list)  # with the attribute and its value
    failures: list[Failure] = field(default_factory=list)
    rates: dict[tuple[Case, Metric], Rate] = field(default_factory=dict)

    def add(self, case: Case, metric: Metric, rate: Rate) -> None:
        self.rates[case, metric] = rate
        self.results.append(case.result(metric.name, metric.estimate(rate.values, rate.subjects), rate.n))

    def add_value(self, case: Case, metric: Metric, value: float | None, n: int) -> None:
        """Add a value that has no draws."""
        self.results.append(case.result(metric.name, Estimate(value), n))

    def add_to_group(self, attribute: str, group: str, case: Case, metric: Metric, rate: Rate) -> None:
        result = case.result(metric.name, metric.estimate(rate.values, rate.subjects), rate.n)
        self.by_group.append((attribute, group, result))

    def add_difference(self, case: Case, metric: Metric, base: Case, suffix: str) -> None:
        """Add a rate's paired difference from the same rate in another case, `base`, if that case has it."""
        if base != case and (base, metric) in self.rates:
            rate = self.rates[case, metric]
            difference = rate.values - self.rates[base, metric].values
            self.add(case, metric.difference(suffix), rate._replace(values=difference))
