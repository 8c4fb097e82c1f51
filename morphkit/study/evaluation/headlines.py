"""reports/metrics.json: few enough figures for `dvc metrics diff` to fit a screen."""

from collections.abc import Iterable, Iterator
from typing import Any

from morphkit.metrics.table import Result
from morphkit.study.layout import DIGITAL


def _is_headline(row: Result) -> bool:
    """The digital scenario; of the others, only a medium's effect on a printed morph against a live probe."""
    if (row.enrolled, row.probe) == (DIGITAL, DIGITAL):
        return row.metric in ("prodavg_mmpmr", "fnmr", "gmap", "fid")
    return row.probe == DIGITAL and row.metric == "prodavg_mmpmr_change"


def headline_rows(results: Iterable[Result], summary: dict[str, Any]) -> Iterator[Result]:
    """Without the baseline systems, and of a control only its digital rate."""
    baselines = {name for name, system in summary["systems"].items() if system["baseline"]} - {summary["lead"]}
    for row in filter(_is_headline, results):
        if row.system not in baselines and not (row.method in summary["controls"] and row.enrolled != DIGITAL):
            yield row


def headlines(rows: Iterable[Result]) -> dict[str, Any]:
    """Nested by dataset, method, system and metric; then by media, unless both are digital."""
    tree: dict[str, Any] = {}
    for row in rows:
        media = "" if (row.enrolled, row.probe) == (DIGITAL, DIGITAL) else f"_{row.enrolled}_{row.probe}"
        node = tree
        for key in filter(None, (row.dataset, row.method, row.system)):
            node = node.setdefault(key, {})
        node[row.metric + media] = None if row.value is None else float(f"{round(row.value, 3):.4g}") + 0.0
    return tree
