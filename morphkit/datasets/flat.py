"""Telling subjects by the names of their files, for a folder that has no sub-folder per subject."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

# From the most usual form to the least: 001_a.jpg, ann_lee_01.jpg, 001-a.jpg, ann (2).jpg, 04514d04.jpg, ann2.jpg.
_USUAL_PATTERNS = (
    r"^([^_]+)_",
    r"^(.+)_",
    r"^([^-]+)-",
    r"^(.+)-",
    r"^([^ ]+) ",
    r"^(.+) ",
    r"^(\d+)",
    r"^(\D+)\d",
    r"(\d+)",
)


def check_pattern(pattern: str) -> str:
    """The pattern, if it is a regular expression with a group."""
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a valid regular expression ({error})") from None
    if not groups:
        raise ValueError(f"'{pattern}' needs a group in round brackets for the subject, as in '^([^_]+)_'")
    return pattern


def subject_of(name: str, pattern: str) -> str:
    """The pattern's first group in a file's name; empty if it does not match."""
    match = re.search(pattern, PurePosixPath(name).name)
    return (match[1] or "").strip() if match else ""


def suggest_pattern(names: Sequence[str]) -> str | None:
    """The usual pattern under which the most subjects have two photos or more.

    None unless it fits most of the names, and finds at least two such subjects.
    """

    def subjects_with_probes(pattern: str) -> int:
        counts = Counter(subject_of(name, pattern) for name in names)
        return sum(count > 1 for subject, count in counts.items() if subject) if 2 * counts[""] < len(names) else 0

    best = max(_USUAL_PATTERNS, key=subjects_with_probes)
    return best if subjects_with_probes(best) > 1 else None
