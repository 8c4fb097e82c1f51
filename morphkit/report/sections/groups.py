"""Results by gender and ethnicity."""

from collections.abc import Iterator

from morphkit.evaluation.questions import FEWEST_IN_GROUP
from morphkit.evaluation.results import Results
from morphkit.evaluation.summary import Difference
from morphkit.report.blocks import Block, Number, Section, Table, format_value, number
from morphkit.report.sections.context import Context
from morphkit.report.wording import clear, could_miss, false_matches, is_rise, points

_MOST_STATED = 3
_NOTE = (
    "All groups share the threshold that was set on all subjects. A group with a higher FMR tends to have a higher "
    "MMPMR too, so read the two together. A morph or a comparison belongs to a group when both of its subjects do. "
    f"Groups of under {FEWEST_IN_GROUP} subjects have only rough intervals, and are not compared. groups.csv has "
    "every scenario, and also each group's MMPMR with a threshold set on that group alone. A dash means that the "
    "group, or the whole sample, is too small for that figure."
)
_SKEWED = (
    "A threshold that is set for an FMR depends on the few pairs of people whom the system finds most alike. If those "
    "pairs are mostly in one group, the threshold is strict for everyone else, and fewer of their morphs pass. The "
    "overall rate then depends on this dataset's mix of people."
)


def _stated(context: Context, difference: Difference) -> str:
    assert difference.group
    (attribute, group), row = difference.group, difference.row
    own = context.by_group.where(attribute=attribute, system=row.system, metric="fmr")
    fmr, base = (number(own.one(group=name), digits=2).text for name in (group, difference.base))
    return (
        f"On {row.system}, {row.method} morphs of '{group}' subjects pass {'more' if is_rise(row) else 'less'} often "
        f"than those of '{difference.base}' subjects, by {points(row)}. The FMR is {fmr}% in the first group and "
        f"{base}% in the second."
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
        which = f"{len(rest)} of the" if found else "any of the"
        yield (
            f"There is no clear difference from the largest group in {which} {len(differences)} comparisons; "
            f"{could_miss(rest, who='subjects in each group')}."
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
    blocks: list[Block] = [*[_SKEWED] * bool(context.summary.false_matches), *tables]
    return [Section("By gender and ethnicity", blocks, list(_findings(context)))] if groups else []
