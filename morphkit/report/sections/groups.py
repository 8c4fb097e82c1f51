"""Results by gender and ethnicity."""

from collections.abc import Iterator

from morphkit.evaluation.questions import FEWEST_IN_GROUP
from morphkit.evaluation.results import Results
from morphkit.evaluation.summary import Difference
from morphkit.report.blocks import Number, Section, Table, format_value, number
from morphkit.report.sections.context import Context
from morphkit.report.wording import clear, could_miss, false_matches, is_rise, points

_MOST_STATED = 3
_NOTE = (
    "At the threshold of all subjects, so read each MMPMR beside the group's FMR. A morph or a comparison is in a "
    f"group when both of its subjects are. Groups of under {FEWEST_IN_GROUP} subjects have rough intervals, and are "
    "not compared. groups.csv has every scenario, and MMPMR with the threshold set within each group."
)


def _stated(context: Context, difference: Difference) -> str:
    assert difference.group
    (attribute, group), row = difference.group, difference.row
    own = context.by_group.where(attribute=attribute, system=row.system, metric="fmr")
    fmr, base = (number(own.one(group=name), digits=2).text for name in (group, difference.base))
    return (
        f"On {row.system}, {row.method} morphs of '{group}' subjects pass {'more' if is_rise(row) else 'less'} often "
        f"than those of '{difference.base}' ones, by {points(row)}, at an FMR of {fmr}% against {base}%."
    )


def _findings(context: Context) -> Iterator[str]:
    for each in context.summary.false_matches:
        rows = context.digital.where(system=each.system, metric="prodavg_mmpmr").among("method", context.methods)
        if each.system not in context.summary.rejecting and len(rows):
            yield false_matches(context, each, max(rows, key=lambda row: row.value or 0).method)
    differences = context.differences("groups")
    found = clear(differences)
    yield from (_stated(context, each) for each in found[:_MOST_STATED])
    if rest := [each for each in differences if each not in found]:
        yield (
            f"No clear difference from the largest group in {len(rest)} of {len(differences)} comparisons: "
            f"{could_miss(rest, who='subjects in a group')}."
        )


def _table(context: Context, system: str, groups: dict[tuple[str, str], Results]) -> Table:
    rows: list[list[str | Number]] = []
    for key, results in groups.items():
        own = results.where(system=system)
        rates = [own.one(method=method, metric="prodavg_mmpmr") for method in context.methods]
        errors = number(own.one(metric="fmr"), digits=2), number(own.one(metric="fnmr"))
        morphs = Number(format_value(max((rate.n for rate in rates if rate), default=0), digits=0))
        rows.append([*key, *errors, morphs, *map(number, rates)])
    header = ["Attribute", "Group", "FMR", "FNMR", "Morphs", *(f"MMPMR: {method}" for method in context.methods)]
    title = f"Digital rates by group: {system}, {context.operating_point(system)}"
    return Table(context.name("groups", system), title, header, rows, _NOTE, folded=system != context.summary.lead)


def sections(context: Context) -> list[Section]:
    groups = {key: Results(rows) for key, rows in context.by_group.frame.groupby(["attribute", "group"], sort=False)}
    tables = [_table(context, system, groups) for system in context.summary.systems]
    return [Section("By gender and ethnicity", tables, list(_findings(context)))] if groups else []
