"""The systems' thresholds, in MAP's JSON."""

import json
import math
from collections import Counter
from pathlib import Path

from morphkit.errors import MorphkitError
from morphkit.tables import read_text

Thresholds = dict[str, tuple[float, bool]]
"""Each system's threshold, and whether its scores are similarities."""


def read_thresholds(path: Path) -> Thresholds:
    def unique(members: list[tuple[str, object]]) -> dict[str, object]:
        if twice := [name for name, count in Counter(name for name, _ in members).items() if count > 1]:
            raise MorphkitError(f"{path}: '{twice[0]}' is given twice")
        return dict(members)

    def malformed(system: str) -> MorphkitError:
        return MorphkitError(f'{path}: write "{system}": [threshold, is_similarity], such as [0.6, false]')

    try:
        found = json.loads(read_text(path), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise MorphkitError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    if not (isinstance(found, dict) and found):
        raise malformed("system")
    thresholds = {}
    for system, entry in found.items():
        match entry:
            case [int() | float() as value, bool() as similarity] if type(value) is not bool and math.isfinite(value):
                thresholds[system] = float(value), similarity
            case _:
                raise malformed(system)
    return thresholds
