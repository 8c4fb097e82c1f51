"""What the report knows about one dataset."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from morphkit.datasets.base import Dataset
from morphkit.evaluation.results import Results, read_frame
from morphkit.evaluation.summary import Difference, Question, Summary
from morphkit.report.pivot import listed
from morphkit.study.components import Study
from morphkit.study.layout import DIGITAL, REPORTS
from morphkit.study.params import Params


def why_empty(notes: Iterable[tuple[str, str]], *metrics: str) -> str:
    """A sentence for a table's note on why cells are empty. It covers the metrics whose names start with `metrics`."""
    reasons = dict.fromkeys(reason for metric, reason in notes if metric.startswith(metrics))
    return f" A dash means that the sample is too small for that figure: {'; '.join(reasons)}." if reasons else ""


@dataclass(frozen=True)
class Context:
    study: Study
    dataset: str
    results: Results  # this dataset's alone
    summary: Summary

    @property
    def params(self) -> Params:
        return self.study.params

    @property
    def source(self) -> Dataset:
        return self.study.dataset(self.dataset).model

    def name(self, *parts: str) -> str:
        """The name of a table's or a plot's file."""
        return "-".join([self.dataset, *parts])

    @property
    def methods(self) -> list[str]:
        """The methods that have results, without the controls."""
        found = self.results.where(metric="prodavg_mmpmr").distinct("method")
        return [method for method in found if method not in self.summary.controls]

    @property
    def controls(self) -> list[str]:
        """The controls, without the bounds."""
        return [method for method in self.summary.controls if method not in self.summary.bounds]

    @cached_property
    def digital(self) -> Results:
        return self.results.where(enrolled=DIGITAL, probe=DIGITAL)

    @cached_property
    def by_group(self) -> Results:
        """The digital rows of groups.csv."""
        rows = Results(read_frame(REPORTS / "groups.csv"))
        return rows.where(dataset=self.dataset, enrolled=DIGITAL, probe=DIGITAL)

    def repeats(self, metric: str, other: str) -> bool:
        """Whether a metric's values are those of another in every case."""
        mine, theirs = (
            {row[:5]: row.value and round(row.value, 6) for row in self.results.where(metric=each)}
            for each in (metric, other)
        )
        return mine == theirs

    def differences(self, question: Question) -> list[Difference]:
        return [each for each in self.summary.differences if each.question == question]

    def operating_point(self, system: str) -> str:
        """Where a system's threshold lies, as "at 0.1% FMR"."""
        if system in self.summary.fixed_thresholds:
            return f"at its fixed threshold of {self.summary.fixed_thresholds[system]:g}"
        return f"at {self.params.evaluation.fmr_percent:g}% FMR"

    def operating_points(self) -> str:
        """Where all the systems' thresholds lie. The systems are named only if they differ in that."""
        systems: dict[str, list[str]] = {}
        for system in self.summary.systems:
            systems.setdefault(self.operating_point(system), []).append(system)
        named = [f"{point} for {listed(names)}" for point, names in systems.items()]
        return "; ".join(named if len(systems) > 1 else systems)

    def medium(self, name: str) -> str:
        """A medium's name, with what it is."""
        return f"'{name}' ({self.study.media[name].traits.description})"

    @property
    def is_3d(self) -> bool:
        """Whether the dataset is of 3D faces, whose findings are in terms of G-MAP."""
        return self.dataset in self.params.datasets3d

    def why_empty(self, *metrics: str) -> str:
        return why_empty(self.summary.notes.items(), *metrics)
