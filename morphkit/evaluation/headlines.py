"""reports/metrics.json: few enough figures for `dvc metrics diff` to fit a screen."""

from collections.abc import Iterable, Iterator
from typing import Any

from morphkit.evaluation.results import Result, Results
from morphkit.evaluation.summary import Summary
from morphkit.study.detector_trials import UNWARPED, WORST_CASE, default_training, system_name
from morphkit.study.layout import DIGITAL


def _is_headline(row: Result) -> bool:
    """Whether a row is a main digital rate, or a medium's effect on a printed morph against a live probe."""
    if (row.enrolled, row.probe) == (DIGITAL, DIGITAL):
        return row.metric in ("prodavg_mmpmr", "fnmr", "gmap", "fid")
    return row.probe == DIGITAL and row.metric == "prodavg_mmpmr_change"


def _detector_rows(results: Iterable[Result], summary: Summary) -> Iterator[Result]:
    """The pooled D-EER in each medium, trained on digital images and augmented; its worst case; and the gate."""
    pooled = Results.of(results).where(method="")
    for name, detector in summary.detectors.items():
        trainings = detector.run.trainings
        first, default = system_name(name, trainings[0]), system_name(name, default_training(trainings))
        for row in pooled.among("system", [first, default]):
            shown = row.system == first or row.enrolled != DIGITAL
            if shown and row.metric == "d_eer" + (UNWARPED if row.enrolled in detector.unwarped else ""):
                yield row
        yield from pooled.where(system=default, metric=f"d_eer{WORST_CASE}")
        yield from pooled.where(system=default, enrolled=DIGITAL, metric=f"gate_{summary.lead}")


def headline_rows(results: list[Result], summary: Summary) -> Iterator[Result]:
    """A dataset's main rows. Baseline systems are left out, and a control gives only its digital rate."""
    baselines = {name for name, system in summary.systems.items() if system.baseline} - {summary.lead}
    for row in filter(_is_headline, results):
        if row.system not in baselines and not (row.method in summary.controls and row.enrolled != DIGITAL):
            yield row
    yield from _detector_rows(results, summary)


def headline_name(row: Result) -> list[str]:
    """A row's keys in metrics.json: its dataset, method, system and metric, with the media unless both are digital."""
    media = "" if (row.enrolled, row.probe) == (DIGITAL, DIGITAL) else f"_{row.enrolled}_{row.probe}"
    return [*filter(None, (row.dataset, row.method, row.system)), row.metric + media]


def headlines(rows: Iterable[Result]) -> dict[str, Any]:
    """The rows' values, nested by the keys of `headline_name`."""
    tree: dict[str, Any] = {}
    for row in rows:
        node, (*parents, name) = tree, headline_name(row)
        for key in parents:
            node = node.setdefault(key, {})
        node[name] = None if row.value is None else float(f"{round(row.value, 3):.4g}") + 0.0
    return tree
