"""Everything that was left out, by name and with its reason."""

from collections.abc import Iterator

from morphkit.report.blocks import Block, Section, Table
from morphkit.report.pivot import listed
from morphkit.report.sections.context import Context
from morphkit.study.layout import REPORTS
from morphkit.tables import read_own_table

_MOST_ROWS = 500
_COUNTS = {"unusable_photos": "were unusable", "not_made": "could not be made"}


def _findings(context: Context, unacquired: int) -> Iterator[str]:
    def count(metric: str) -> list[str]:
        rows = context.results.where(metric=metric)
        return [
            f"{row.value:,.0f} of {row.n:,} {f'{row.method} morphs' if row.method else 'bona fide samples'}"
            + (f" in {row.enrolled}" if metric == "pending" else "")
            for row in rows
            if row.value and row.method not in context.summary.controls
        ]

    if pending := count("pending"):
        yield f"Not scanned yet: {listed(pending)}."
    if left_out := count("left_out"):
        yield f"Every figure leaves out {listed(left_out)}, so that all scenarios compare the same images."
    lost = [f"{listed(found)} {verb}" for metric, verb in _COUNTS.items() if (found := count(metric))]
    if unacquired:
        lost.append(f"a system could not use an image in {unacquired:,} case{'s' * (unacquired != 1)}")
    if lost:
        yield f"Failures: {'; '.join(lost)}. Each is listed with its reason."


def sections(context: Context) -> list[Section]:
    rows = [row for row in read_own_table(REPORTS / "failures.csv") if row["dataset"] == context.dataset]
    blocks: list[Block] = [
        "There were none: every sample was usable, every morph was made, and every system could use every image."
    ]
    if rows:
        columns = ("medium", "set", "name", "system", "reason")
        cells = [[row[column] for column in columns] for row in rows[:_MOST_ROWS]]
        note = f"Only the first {_MOST_ROWS} are shown; failures.csv has them all." if len(rows) > _MOST_ROWS else ""
        header = [column.title() for column in columns]
        blocks = [
            "Unusable samples, and morphs that could not be made, are left out of the rates. If a system could not use "
            "a morph or its probe (a failure to acquire), that attempt counts as a rejection of the morph."
            + " The verdict and the section '3D morphs' leave such attempts out instead."
            * context.is_3d,
            Table(
                context.name("failures"),
                f"Failures: {len(rows):,}",
                header,
                cells,
                note,
                folded=len(rows) > 20,
            ),
        ]
    return [Section("Failures", blocks, list(_findings(context, sum(bool(row["system"]) for row in rows))))]
