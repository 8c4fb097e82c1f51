"""What the report knows about one dataset."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from morphkit.metrics.table import Results
from morphkit.study.params import Params


def why_empty(notes: Iterable[tuple[str, str]], *metrics: str) -> str:
    """The end of a table's note, from the reasons noted for the metrics that start with these names."""
    reasons = dict.fromkeys(reason for metric, reason in notes if metric.startswith(metrics))
    return f" A dash is a figure that the sample cannot resolve: {'; '.join(reasons)}." if reasons else ""


@dataclass(frozen=True)
class Context:
    params: Params
    dataset: str
    source: Any  # the dataset's entry, built
    results: Results  # this dataset's alone
    summary: dict[str, Any]  # see study.evaluation.dataset

    def name(self, *parts: str) -> str:
        """For a table's or a plot's file."""
        return "-".join([self.dataset, *parts])

    @property
    def methods(self) -> list[str]:
        """Those with results, without the controls."""
        found = self.results.where(metric="prodavg_mmpmr").distinct("method")
        return [method for method in found if method not in self.summary["controls"]]

    @property
    def is_3d(self) -> bool:
        """Its findings are G-MAP's, which its own section gives."""
        return self.dataset in self.params.datasets3d

    def why_empty(self, *metrics: str) -> str:
        return why_empty(self.summary["notes"].items(), *metrics)
