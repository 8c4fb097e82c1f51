"""A print run's quality in words."""

from collections.abc import Iterator

from morphkit.errors import first_few
from morphkit.printscan import Quality

_LISTS = {
    "originals_not_found": "Not checked for changes, since their originals are missing (give --originals FOLDER)",
    "left_from_before": "Left from an earlier ingest, although the present scans do not give them",
}


def remarks(quality: Quality) -> Iterator[str]:
    """Everything that needs attention, a line each."""
    for label, problem in quality["unused"].items():
        yield f"{label}: not used: {problem}"
    for each in quality.get("twice", []):
        best, *others = each["scans"]
        yield f"Sheet {each['sheet']} was scanned more than once: {best} is preferred to {' and '.join(others)}"
    for each in quality["lost"]:
        where = ", ".join(filter(None, [f"sheet {each['sheet']}" if "sheet" in each else "", each["scan"]]))
        yield f"{each['name']} ({where}): {each['problem']}"
    for warning, sheets in quality.get("warnings", {}).items():
        yield f"Sheets {sheets}: {warning}"
    for key, heading in _LISTS.items():
        if quality.get(key):
            yield f"{heading}: {first_few(quality[key])}"
    for key, heading in (("missing", "Sheets not scanned yet"), ("rescan", "Sheets to scan again")):
        if quality.get(key):
            yield f"{heading}: {quality[key]}"
