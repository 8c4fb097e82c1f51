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
        yield f"Pending, not scanned yet: {listed(pending)}."
    if left_out := count("left_out"):
        yield f"So that all scenarios compare the same images, every figure leaves out {listed(left_out)}."
    lost = [f"{listed(found)} {verb}" for metric, verb in _COUNTS.items() if (found := count(metric))]
    if unacquired:
        lost.append(f"systems failed to acquire an image {unacquired:,} times")
    if lost:
        yield f"Failures: {'; '.join(lost)}. Each is listed with its reason."


def sections(context: Context) -> list[Section]:
    rows = [row for row in read_own_table(REPORTS / "failures.csv") if row["dataset"] == context.dataset]
    blocks: list[Block] = ["None: every sample was usable, every morph was made, and every image was acquired."]
    if rows:
        columns = ("medium", "set", "name", "system", "reason")
        cells = [[row[column] for column in columns] for row in rows[:_MOST_ROWS]]
        note = f"The first {_MOST_ROWS}; failures.csv has them all." if len(rows) > _MOST_ROWS else ""
        header = [column.title() for column in columns]
        blocks = [
            "An unusable sample, or a morph that could not be made, is no attempt and is left out of the rates. An "
            "image that a system failed to acquire counts as a miss for the morph.",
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
