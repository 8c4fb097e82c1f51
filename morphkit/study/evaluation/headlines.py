"""reports/metrics.json: few enough figures for `dvc metrics diff` to fit a screen."""

from collections.abc import Iterable
from typing import Any

from morphkit.metrics.table import Result
from morphkit.study.layout import DIGITAL


def _is_headline(row: Result) -> bool:
    """The digital scenario; of the others, only a medium's effect on a printed morph against a live probe."""
    if (row.enrolled, row.probe) == (DIGITAL, DIGITAL):
        return row.metric in ("prodavg_mmpmr", "fnmr", "gmap", "fid")
    return row.probe == DIGITAL and row.metric == "prodavg_mmpmr_change"


def headlines(results: Iterable[Result], chosen: Iterable[Result] = ()) -> dict[str, Any]:
    """Nested by dataset, method, system and metric; then by media, unless both are digital."""
    tree: dict[str, Any] = {}
    for row in [*filter(_is_headline, results), *chosen]:
        media = "" if (row.enrolled, row.probe) == (DIGITAL, DIGITAL) else f"_{row.enrolled}_{row.probe}"
        node = tree
        for key in filter(None, (row.dataset, row.method, row.system)):
            node = node.setdefault(key, {})
        node[row.metric + media] = None if row.value is None else float(f"{round(row.value, 3):.4g}") + 0.0
    return tree
