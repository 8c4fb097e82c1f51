"""What the report knows about one dataset."""

from collections.abc import Iterable
from dataclasses import dataclass

from morphkit.datasets.base import Dataset
from morphkit.evaluation.results import Results
from morphkit.evaluation.summary import Summary
from morphkit.study.components import Study
from morphkit.study.params import Params


def why_empty(notes: Iterable[tuple[str, str]], *metrics: str) -> str:
    """The end of a table's note, from the reasons noted for the metrics that start with these names."""
    reasons = dict.fromkeys(reason for metric, reason in notes if metric.startswith(metrics))
    return f" A dash is a figure that the sample cannot resolve: {'; '.join(reasons)}." if reasons else ""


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
    def is_3d(self) -> bool:
        """Whether the dataset is of 3D faces, whose findings are in terms of G-MAP."""
        return self.dataset in self.params.datasets3d

    def why_empty(self, *metrics: str) -> str:
        return why_empty(self.summary.notes.items(), *metrics)
