"""Options that several commands share."""

import json
from typing import Annotated, Any

import typer

from morphkit.errors import MorphkitError

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Extra = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Any other setting that params.yaml would take. Repeat it for several."
    ),
]


def parse_settings(extra: list[str] | None, **given: Any) -> dict[str, Any]:
    """The options in `given` that have a value, together with those of `--set`."""
    settings = {key: value for key, value in given.items() if value is not None}
    for text in extra or []:
        key, equals, value = text.partition("=")
        if not equals:
            raise MorphkitError(f"--set takes KEY=VALUE, not '{text}'")
        try:
            settings[key] = json.loads(value)
        except ValueError:
            settings[key] = value
    return settings


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
