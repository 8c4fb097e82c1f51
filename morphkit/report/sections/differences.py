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
    return (
        f"On {difference.row.system}, {higher} morphs pass more often than {lower} morphs, by {points(difference.row)}."
    )


def _between_systems(difference: Difference) -> str:
    higher, lower = _ordered(difference.row.system, difference)
    return f"{higher} accepts {difference.row.method} morphs more often than {lower} does, by {points(difference.row)}."


def _findings(what: str, differences: list[Difference], say: Callable[[Difference], str]) -> Iterator[str]:
    found = clear(differences)
    yield from map(say, found[:_MOST_STATED])
    if len(found) > _MOST_STATED:
        yield f"In all, {len(found)} of the {len(differences)} differences between {what} are clear."
    if rest := [each for each in differences if each not in found]:
        which = f" in {len(rest)} of the {len(differences)} comparisons" if found else ""
        yield f"There is no clear difference between {what}{which}; {could_miss(rest)}."


def _row(difference: Difference) -> list[str | Number]:
    row, verdict = difference.row, "clear" if clear([difference]) else "not clear"
    names = (row.method, row.system) if difference.question == "methods" else (row.system, row.method)
    return [f"{names[0]} minus {difference.base}", names[1], number(row, signed=True), verdict]


def sections(context: Context) -> list[Section]:
    methods, systems = context.differences("methods"), context.differences("systems")
    if not (methods or systems):
        return []
    intro = (
        f"These compare {METRICS[context.summary.headline].label}, for digital images. Both rates come from "
        f"the same subjects, so they can differ clearly even if their own intervals overlap. {ADJUSTED}"
    )
    summary = context.summary
    if baselines := [name for name in summary.systems if name not in (*summary.judged, *summary.rejecting)]:
        intro += f" Baselines, which are deliberately simple systems, are left out: {listed(baselines)}."
    if summary.rejecting:
        intro += f" Systems that reject most genuine users are left out: {listed(summary.rejecting)}."
    header, rows = ["Difference", "For", "Points", ""], [_row(each) for each in [*methods, *systems]]
    table = Table(context.name("differences"), "Paired differences", header, rows, folded=True)
    findings = [*_findings("methods", methods, _between_methods), *_findings("systems", systems, _between_systems)]
    return [Section("Methods and systems compared", [intro, table], findings)]
