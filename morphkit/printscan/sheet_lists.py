"""Lists of sheets as a print dialogue takes them: `3,7-9`."""

import re
from collections.abc import Iterable

import numpy as np

from morphkit.errors import MorphkitError


def parse_sheets(text: str) -> list[int]:
    numbers: set[int] = set()
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text).strip(" ,;")):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise MorphkitError(f"'{text}' is not a list of sheets such as 3,7-9")
        numbers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(numbers)


def format_sheets(sheets: Iterable[int]) -> str:
    numbers = np.array(sorted(sheets))
    spans = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else f"{span[0]}" for span in spans)
