"""Results by gender and ethnicity."""

from morphkit.evaluation.results import Results, read_frame
from morphkit.report.blocks import Number, Section, Table, number
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL, REPORTS


def sections(context: Context) -> list[Section]:
    digital = Results(read_frame(REPORTS / "groups.csv")).where(
        dataset=context.dataset, enrolled=DIGITAL, probe=DIGITAL
    )
    groups = {key: Results(rows) for key, rows in digital.frame.groupby(["attribute", "group"], sort=False)}
    systems = list(context.summary.systems)
    note = (
        "At the threshold of all subjects. A morph or a comparison is in a group when both of its subjects are. "
        "Intervals from a handful of subjects are rough. groups.csv has every scenario."
    )

    def table(method: str, metric: str, title: str, counted: str) -> Table:
        rows: list[list[str | Number]] = []
        for key, results in groups.items():
            cells = [results.one(method=method, metric=metric, system=system) for system in systems]
            count = Number(f"{max((cell.n for cell in cells if cell), default=0):,}")
            rows.append([*key, count, *(number(cell, digits=2 if metric == "fmr" else 1) for cell in cells)])
        header = ["Attribute", "Group", counted, *systems]
        return Table(context.name("groups", method or metric), title, header, rows, note, folded=not method)

    tables = [
        table(method, "prodavg_mmpmr", f"Digital ProdAvg MMPMR by group: {method}", "Morphs")
        for method in context.methods
    ]
    tables += [table("", metric, f"Digital {metric.upper()} by group", "Scores") for metric in ("fnmr", "fmr")]
    return [Section("By gender and ethnicity", tables)] if groups else []
