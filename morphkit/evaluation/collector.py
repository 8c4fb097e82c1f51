"""Collecting a dataset's results, for recognisers and detectors alike."""

from dataclasses import dataclass, field
from typing import NamedTuple

from morphkit.evaluation.results import Case, Group, Result
from morphkit.metrics.bootstrap import Estimate, PerDraw
from morphkit.metrics.definitions import Metric
from morphkit.metrics.differences import difference


class Rate(NamedTuple):
    """A metric's value in each draw, and what it was counted over."""

    values: PerDraw
    n: int  # scores or morphs
    subjects: int

    def minus(self, base: "Rate") -> "Rate":
        """The paired difference from another rate on the same draws."""
        return self._replace(values=difference(self.values, base.values))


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
    group_rates: dict[tuple[Group, Case, Metric], Rate] = field(default_factory=dict)

    def add(self, case: Case, metric: Metric, rate: Rate) -> None:
        self.rates[case, metric] = rate
        self.results.append(case.result(metric.name, metric.estimate(rate.values, rate.subjects, rate.n), rate.n))

    def extend(self, other: "Collector") -> None:
        """Add all that another has collected."""
        self.results += other.results
        self.by_group += other.by_group
        self.failures += other.failures
        self.rates |= other.rates
        self.group_rates |= other.group_rates

    def add_value(self, case: Case, metric: Metric, value: float | None, n: int) -> None:
        """Add a value that has no draws."""
        self.results.append(case.result(metric.name, Estimate(value), n))

    def add_to_group(self, group: Group, case: Case, metric: Metric, rate: Rate) -> None:
        self.group_rates[group, case, metric] = rate
        result = case.result(metric.name, metric.estimate(rate.values, rate.subjects, rate.n), rate.n)
        self.by_group.append((*group, result))

    def add_difference(self, case: Case, metric: Metric, base: Case, suffix: str) -> None:
        """Add a rate's paired difference from the same rate in another case, `base`, if that case has it."""
        if base != case and (base, metric) in self.rates:
            self.add(case, metric.difference(suffix), self.rates[case, metric].minus(self.rates[base, metric]))
