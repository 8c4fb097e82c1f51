"""Score every scenario, and write the results."""

from pathlib import Path
from typing import Any

from morphkit.files import staged_folder, write_json
from morphkit.metrics.table import Result, write_results
from morphkit.study.evaluation.dataset import FAILURE_COLUMNS, Evaluated, evaluate
from morphkit.study.evaluation.detection import detection_headlines
from morphkit.study.evaluation.headlines import headline_rows, headlines
from morphkit.study.layout import REPORTS, RESULTS, measurements
from morphkit.study.params import Params, load_params
from morphkit.study.progress import say, track
from morphkit.study.scans.results import evaluate_scans
from morphkit.study.store import Store
from morphkit.tables import write_table


def _evaluate(params: Params, dataset: str, out: Path) -> Evaluated:
    if dataset in params.datasets3d:
        return evaluate_scans(params, dataset, out / dataset)
    systems = {name: Store(measurements(dataset, "templates", name)) for name in params.recognizers}
    extractors = {name: Store(measurements(dataset, "features", name)) for name in params.extractors}
    if stand_in := params.evaluation.fid_on_embeddings:
        extractors[f"{stand_in}_embeddings"] = systems[stand_in]
    return evaluate(params, dataset, systems, extractors, out / dataset)


def _write_curves(summaries: dict[str, dict[str, Any]]) -> None:
    """For `dvc plots`."""
    with staged_folder(REPORTS / "curves/det") as det, staged_folder(REPORTS / "curves/mmpmr") as mmpmr:
        for dataset, summary in summaries.items():
            for plot in summary["curves"]:
                name = "-".join([dataset, plot["system"], *plot["scenario"]])
                write_table(det / f"{name}.csv", ["fmr", "fnmr"], plot["det"])
                for method, points in plot["mmpmr"].items():
                    if points and method not in summary["controls"]:
                        write_table(mmpmr / f"{name}-{method}.csv", ["fmr", "prodavg_mmpmr"], points)


def run() -> None:
    params = load_params()
    with staged_folder(RESULTS) as out:
        names = [*params.datasets, *params.datasets3d]
        found = {dataset: _evaluate(params, dataset, out) for dataset in track(names, "Results", len(names))}
    results = [row for each in found.values() for row in each.results]
    write_results(REPORTS / "results.csv", results)
    choosers = (headline_rows, detection_headlines)
    chosen = [row for each in found.values() for choose in choosers for row in choose(each.results, each.summary)]
    write_json(REPORTS / "metrics.json", headlines(chosen))
    by_group = ((attribute, group, *row) for each in found.values() for attribute, group, row in each.by_group)
    write_table(REPORTS / "groups.csv", ["attribute", "group", *Result._fields], by_group)
    write_table(REPORTS / "failures.csv", FAILURE_COLUMNS, (row for each in found.values() for row in each.failures))
    _write_curves({dataset: each.summary for dataset, each in found.items()})
    for dataset, each in found.items():
        if reason := each.summary["notes"].get("threshold"):
            say(f"{dataset}: match rates are empty, as {reason}; raise evaluation.fmr_percent")
    say(f"Wrote {REPORTS / 'results.csv'}")
