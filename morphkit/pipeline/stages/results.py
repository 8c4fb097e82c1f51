"""Score every scenario, and write the results."""

from collections.abc import Sequence

from morphkit.evaluation.collector import Failure
from morphkit.evaluation.dataset import evaluate
from morphkit.evaluation.headline_draws import write_draws
from morphkit.evaluation.headlines import headline_rows, headlines
from morphkit.evaluation.results import Result, write_results
from morphkit.evaluation.state import Evaluation
from morphkit.files import staged_folder, write_json
from morphkit.study.components import load_study
from morphkit.study.layout import REPORTS, RESULTS, RESULTS_TABLE
from morphkit.study.progress import say, track
from morphkit.tables import write_table


def _write_curves(evaluations: Sequence[Evaluation]) -> None:
    """Write the curves that `dvc plots` draws."""
    with staged_folder(REPORTS / "curves/det") as det, staged_folder(REPORTS / "curves/mmpmr") as mmpmr:
        for found in evaluations:
            for curves in found.summary.curves:
                name = "-".join([found.dataset, curves.system, *curves.scenario])
                write_table(det / f"{name}.csv", ["fmr", "fnmr"], curves.det)
                for method, points in curves.mmpmr.items():
                    if points and method not in found.summary.controls:
                        write_table(mmpmr / f"{name}-{method}.csv", ["fmr", "prodavg_mmpmr"], points)


def run() -> None:
    study = load_study()
    with staged_folder(RESULTS) as out:
        names = study.dataset_names
        found = [evaluate(study, dataset, out / dataset) for dataset in track(names, "Results", len(names))]
        for each in found:
            write_draws(each, out / each.dataset)
    collectors = [each.collector for each in found]
    write_results(RESULTS_TABLE, (row for each in collectors for row in each.results))
    chosen = (row for each in found for row in headline_rows(each.collector.results, each.summary))
    write_json(REPORTS / "metrics.json", headlines(chosen))
    by_group = ((attribute, group, *row) for each in collectors for attribute, group, row in each.by_group)
    write_table(REPORTS / "groups.csv", ["attribute", "group", *Result._fields], by_group)
    write_table(REPORTS / "failures.csv", Failure._fields, (row for each in collectors for row in each.failures))
    _write_curves(found)
    for each in found:
        if reason := each.summary.notes.get("threshold"):
            say(f"{each.dataset}: match rates are empty, as {reason}; raise evaluation.fmr_percent")
        if note := each.summary.thinning_note:
            say(f"{each.dataset}: {note}")
        if each.summary.export_notes:
            say(f"{each.dataset}: some score files would be too large; see {RESULTS / each.dataset}/scores/README.txt")
    say(f"Wrote {RESULTS_TABLE}")
