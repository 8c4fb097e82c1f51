"""How an image or a scan was made, as its metadata says it."""

import json
from typing import Any

from morphkit.errors import SampleError

Origin = dict[str, Any]
"""A morph has `morph`, `contributors` and `method`; a medium adds `medium`."""

KEY = "morphkit"  # of a PNG's text entry
RECORD_START = '{"software": "morphkit"'


def morph_origin(contributors: tuple[str, str], method: str, settings: dict[str, Any]) -> Origin:
    return {"morph": True, "contributors": list(contributors), "method": method, "settings": settings}


def refuse_morph(origin: Origin) -> None:
    """Refuse a file as a bona fide if it says that it is a morph."""
    if origin.get("morph"):
        raise SampleError("its metadata says that it is a morph")


def record(origin: Origin) -> str:
    """The origin as JSON, for a file's metadata."""
    return json.dumps({"software": "morphkit", **origin})


def parse_record(text: str) -> Origin:
    """The origin in a file's metadata; empty if another program wrote it."""
    return json.loads(text) if text.startswith(RECORD_START) else {}


def describe(origin: Origin) -> str:
    """The origin as sentences."""
    sentences = []
    if origin.get("morph"):
        sentences.append(
            f"FACE MORPH of {' and '.join(origin['contributors'])}, made with morphkit's '{origin['method']}' "
            "method for evaluating biometric systems. Not a photo of a real person."
        )
    if "medium" in origin:
        sentences.append(f"Medium: {origin['medium']}.")
    return " ".join(sentences)
