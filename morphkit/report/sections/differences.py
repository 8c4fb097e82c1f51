"""Whether methods differ from each other, and whether systems do."""

from collections.abc import Callable, Iterator

from morphkit.evaluation.summary import Difference
from morphkit.metrics.definitions import METRICS
from morphkit.report.blocks import Number, Section, Table, number
from morphkit.report.pivot import listed
from morphkit.report.sections.context import Context
from morphkit.report.wording import ADJUSTED, clear, could_miss, is_rise, points

_MOST_STATED = 4


def _ordered(name: str, difference: Difference) -> tuple[str, str]:
    """The one with the higher rate, and the other."""
    return (name, difference.base) if is_rise(difference.row) else (difference.base, name)


def _between_methods(difference: Difference) -> str:
    higher, lower = _ordered(difference.row.method, difference)
    return f"On {difference.row.system}, {higher} passes more often than {lower}, by {points(difference.row)}."


def _between_systems(difference: Difference) -> str:
    higher, lower = _ordered(difference.row.system, difference)
    return f"{higher} accepts {difference.row.method} more often than {lower} does, by {points(difference.row)}."


def _findings(what: str, differences: list[Difference], say: Callable[[Difference], str]) -> Iterator[str]:
    found = clear(differences)
    yield from map(say, found[:_MOST_STATED])
    if len(found) > _MOST_STATED:
        yield f"In all, {len(found)} of the {len(differences)} differences between {what} are clear."
    if rest := [each for each in differences if each not in found]:
        which = f"in {len(rest)} of {len(differences)} comparisons" if found else "in any comparison"
        yield f"No clear difference between {what} {which}: {could_miss(rest)}."


def _row(difference: Difference) -> list[str | Number]:
    row, verdict = difference.row, "clear" if clear([difference]) else "not clear"
    names = (row.method, row.system) if difference.question == "methods" else (row.system, row.method)
    return [f"{names[0]} less {difference.base}", names[1], number(row, signed=True), verdict]


def sections(context: Context) -> list[Section]:
    methods, systems = context.differences("methods"), context.differences("systems")
    if not (methods or systems):
        return []
    intro = (
        f"Digital {METRICS[context.summary.headline].label}, compared on the same draws of subjects. So two rates can "
        f"differ clearly although their own intervals overlap. {ADJUSTED}"
    )
    if others := [name for name in context.summary.systems if name not in context.summary.judged]:
        intro += f" Baselines and systems that reject most of their users are left out: {listed(others)}."
    header, rows = ["Difference", "For", "Points", ""], [_row(each) for each in [*methods, *systems]]
    table = Table(context.name("differences"), "Paired differences", header, rows, folded=True)
    findings = [*_findings("methods", methods, _between_methods), *_findings("systems", systems, _between_systems)]
    return [Section("Methods and systems compared", [intro, table], findings)]
