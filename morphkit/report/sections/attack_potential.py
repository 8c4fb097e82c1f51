"""G-MAP and the MAP matrix."""

from collections.abc import Iterator
from functools import partial

from morphkit.report import plots
from morphkit.report.blocks import Block, Number, Plot, Section, Table, number
from morphkit.report.pivot import by_system, listed, pivot, scenario_name
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL

_MOST_ROWS = 12


def _gmap_table(context: Context, suffix: str, title: str) -> Table:
    results, systems = context.results, list(context.summary.systems)
    groups = {f"MAMF: {group}": {"system": group, "metric": f"gmap_mamf{suffix}"} for group in context.summary.groups}
    header, rows = pivot(results, ["method", "scenario"], by_system(results, f"gmap_ma{suffix}") | groups)
    for enrolled, probe in results.where(metric="gmap").scenarios():
        own, name = results.where(enrolled=enrolled, probe=probe), scenario_name(enrolled, probe)
        if len(context.methods) > 1:
            means = [number(own.one(system=group, metric=f"gmap{suffix}")) for group in context.summary.groups]
            rows.append(["G-MAP: mean of methods", name, *[Number("")] * len(systems), *means])
    for enrolled, probe in results.where(metric="gmap_ma").scenarios():
        own, name = results.where(enrolled=enrolled, probe=probe), scenario_name(enrolled, probe)
        misses = [number(own.one(system=system, metric="fnmr")) for system in systems]
        rows.append(["(the system's FNMR)", name, *misses, *[Number("")] * len(groups)])
    members = "; ".join(f"{group} is {listed(names)}" for group, names in context.summary.groups.items())
    note = "A system's column is its G-MAP-MA." + (
        f" MAMF is the least of them in a group: {members}." if members else ""
    )
    return Table(
        context.name(f"gmap{suffix}"),
        title,
        header,
        rows,
        note + context.why_empty("threshold"),
        bool(suffix),
    )


def _heat_maps(context: Context) -> Iterator[Plot]:
    for group, systems in context.summary.groups.items():
        for method in context.methods:
            own = context.results.where(method=method, system=group, enrolled=DIGITAL, probe=DIGITAL)
            rows = [str(r) for r in range(1, _MOST_ROWS + 1) if own.one(metric=f"map_r{r}_c1")]
            columns = [str(c + 1) for c in range(len(systems))]
            cells = [[own.one(metric=f"map_r{r}_c{c}") for c in columns] for r in rows]
            if cells and cells[0][0] and cells[0][0].value is not None:
                labels = (f"Systems fooled, of {len(systems)} in {group}", "Probes matched")
                draw = partial(plots.heat_map, cells, rows, columns, labels)
                inches = (4.4, 1.5 + len(rows) * (0.22 if len(columns) == 1 else 0.36))
                yield Plot(context.name("map", method, group), f"Digital MAP: {method}", draw, inches)


def sections(context: Context) -> list[Section]:
    if not context.results.one(metric="gmap_ma"):
        return []
    blocks: list[Block] = [_gmap_table(context, "", "G-MAP by method and system")]
    if any(row.value for row in context.results.where(metric="ftar")):
        blocks.append(_gmap_table(context, "_acquired", "G-MAP without the failures to acquire"))
    if maps := list(_heat_maps(context)):
        blocks += [
            "MAP is the share of morphs that match at least that many probes of every contributor, on at least that "
            "many systems. results.csv has the whole matrix for every scenario.",
            *maps,
        ]
    return [Section("Attack potential", blocks)]
