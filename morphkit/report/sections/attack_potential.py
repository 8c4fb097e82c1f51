"""G-MAP and the MAP matrix."""

from collections.abc import Iterator
from functools import partial
from textwrap import fill

from morphkit.report import plots
from morphkit.report.blocks import Block, Number, Plot, Section, Table, number
from morphkit.report.pivot import by_system, listed, pivot, scenario_name
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL

_MOST_ROWS = 12


def _least_of(group: str, systems: list[str]) -> str:
    return f"MAMF, {group}: " + (f"least of {listed(systems)}" if len(systems) > 1 else f"{systems[0]} alone")


def _gmap_table(context: Context, suffix: str, title: str) -> Table:
    """G-MAP's table. Its systems' columns are left out where they would repeat ProdAvg MMPMR."""
    results, groups = context.results, context.summary.groups
    repeats = context.repeats(f"gmap_ma{suffix}", "prodavg_mmpmr")
    has_minimum = any(len(systems) > 1 for systems in groups.values())
    each_system = {} if repeats and has_minimum else by_system(results, f"gmap_ma{suffix}")
    least = {_least_of(*group): {"system": group[0], "metric": f"gmap_mamf{suffix}"} for group in groups.items()}
    header, rows = pivot(results, ["method", "scenario"], each_system | least)
    for enrolled, probe in results.where(metric="gmap").scenarios() if len(context.methods) > 1 else ():
        own, name = results.where(enrolled=enrolled, probe=probe), scenario_name(enrolled, probe)
        means = [number(own.one(system=group, metric=f"gmap{suffix}")) for group in groups]
        rows.append(["G-MAP: mean of methods", name, *[Number("")] * len(each_system), *means])
    note = "G-MAP-MA is the percentage of attempts in which a morph matches both people. "
    note += "Each system's column gives it." if each_system else "Here it equals each system's ProdAvg MMPMR."
    note += " MAMF is the lowest G-MAP-MA among the systems that its column names." * bool(groups)
    counted = {system for systems in groups.values() for system in systems}
    if rejecting := [system for system in context.summary.rejecting if system in counted]:
        note += f" A low MAMF does not show security here: most genuine users are rejected too, by {listed(rejecting)}."
    shown = not repeats or has_minimum or (len(context.methods) > 1 and bool(groups))
    note += context.why_empty("threshold")
    return Table(context.name(f"gmap{suffix}"), title, header, rows, note, bool(suffix) or repeats, shown)


def _heat_maps(context: Context) -> Iterator[Plot]:
    for group, systems in context.summary.groups.items():
        for method in context.methods:
            own = context.results.where(method=method, system=group, enrolled=DIGITAL, probe=DIGITAL)
            rows = [str(r) for r in range(1, _MOST_ROWS + 1) if own.one(metric=f"map_r{r}_c1")]
            columns = [str(c + 1) for c in range(len(systems))]
            cells = [[own.one(metric=f"map_r{r}_c{c}") for c in columns] for r in rows]
            if cells and cells[0][0] and cells[0][0].value is not None:
                labels = (fill(f"Systems fooled, of {listed(systems)}", 55), "Probes matched")
                draw = partial(plots.heat_map, cells, rows, columns, labels)
                inches = (4.4, 1.5 + len(rows) * (0.22 if len(columns) == 1 else 0.36))
                shown = len(rows) * len(columns) > 1  # a single cell is MinMax MMPMR
                yield Plot(context.name("map", method, group), f"Digital MAP: {method}", draw, inches, shown)


def sections(context: Context) -> list[Section]:
    if not context.results.one(metric="gmap_ma"):
        return []
    tables = [_gmap_table(context, "", "G-MAP by method and system")]
    if any(row.value for row in context.results.where(metric="ftar")):
        tables.append(_gmap_table(context, "_acquired", "G-MAP, leaving out the attempts that got no score"))
    maps, blocks = list(_heat_maps(context)), list[Block](tables)
    if any(plot.shown for plot in maps):
        blocks.append(
            "The grids show the morphing attack potential (MAP). Each cell is the percentage of morphs that match at "
            "least that many probes of both people, on at least that many systems. results.csv has the whole grid "
            "for every scenario."
        )
    elif not any(table.shown for table in tables):
        blocks.append("In this dataset, G-MAP and MAP equal the figures under Vulnerability, so they are not repeated.")
    return [Section("Attack potential", [*blocks, *maps])]
