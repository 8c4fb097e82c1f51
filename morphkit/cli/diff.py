"""`morphkit diff`: whether a change between two revisions of a study is real."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from morphkit.cli.options import AsJson, print_json
from morphkit.errors import MorphkitError

if TYPE_CHECKING:
    from morphkit.evaluation.diff import Change


def _cells(change: "Change") -> list[str]:
    style = ".4g" if change.lo is None else ".2f"
    values = [
        "-" if value is None else format(value, sign + style)
        for value, sign in ((change.old, ""), (change.new, ""), (change.change, "+"))
    ]
    bounds = "" if change.lo is None else f"{change.lo:+.2f} to {change.hi:+.2f}"
    return [change.name, *values, bounds, str(change.subjects or ""), change.verdict]


def _print_table(changes: list["Change"]) -> None:
    if moved := [each for each in changes if each.verdict != "unchanged"]:
        rows = [["Figure", "Old", "New", "Change", "95% interval", "Subjects", ""], *map(_cells, moved)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *numbers, verdict in rows:
            print("  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), verdict]).rstrip())
    print(f"{len(changes) - len(moved)} of {len(changes)} headline figures are unchanged.")
    if any(each.lo is not None for each in moved):
        print("Changes are in percentage points, measured on the subjects that both revisions have.")
        print(
            "A change is clear if its interval does not include zero. Intervals are widened for the number of changes."
        )
    if any(each.verdict == "not tested" for each in moved):
        print(
            "'not tested' marks a figure that has no interval, such as FID, "
            "or that cannot be recomputed on the shared subjects."
        )


def diff(
    old: Annotated[str, typer.Argument(metavar="REV", help="A commit, branch, tag or DVC experiment.")],
    new: Annotated[
        str | None,
        typer.Argument(metavar="[NEW]", help="The revision to compare it with. By default, the files as they are now."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare the headline figures of two revisions of a study.

    It tells whether each change is clear, or could be chance. Run it in the study's folder.
    """
    from morphkit.evaluation.diff import compare_revisions
    from morphkit.evaluation.revisions import Revision
    from morphkit.study.layout import PARAMS

    if not PARAMS.is_file():
        raise MorphkitError(f"there is no {PARAMS} here; run this in a study's folder")
    if "" in (old, new):
        raise MorphkitError("a revision's name cannot be empty")
    changes = compare_revisions(Revision(old), Revision(new))
    if as_json:
        print_json(
            {each.name: {key: value for key, value in asdict(each).items() if key != "name"} for each in changes}
        )
    else:
        _print_table(changes)
