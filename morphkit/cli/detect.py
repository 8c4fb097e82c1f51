"""`morphkit detect`."""

from pathlib import Path
from typing import Annotated

import typer

from morphkit.cli.options import AsJson, Extra, parse_settings, print_json


def detect(
    image: Annotated[Path, typer.Argument(help="The document's photo.")],
    detector: Annotated[
        str,
        typer.Option(help="A detector of the study here, a trained .safetensors file, an .onnx file or module:Class."),
    ],
    live: Annotated[Path | None, typer.Option(help="A live photo, for a differential detector.")] = None,
    weights: Annotated[Path | None, typer.Option(help="Its backbone's or recogniser's weights, if moved.")] = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="MODULE:CLASS", help="Code that a trained file may run.")
    ] = None,
    extra: Extra = None,
    as_json: AsJson = False,
) -> None:
    """Score a photo from 0 (bona fide) to 1 (morph), and say what the detector was trained on."""
    from morphkit.study.photo_detector import PhotoDetector

    found = PhotoDetector(detector, trust=trust or (), **parse_settings(extra, weights=weights)).detect(image, live)
    if as_json:
        trained_on = found.trained_on and found.trained_on.model_dump()
        print_json({"score": found.score, "detector": found.kind, "trained_on": trained_on})
        return
    print(f"{found.score:.4f} ({found.kind}: 1 is a morph, 0 a bona fide)")
    if found.trained_on:
        print(f"Trained on {found.trained_on}.\nOn other cameras, printers or morph methods its score may mean little.")
    else:
        print("morphkit did not train this detector, and does not know what it was trained on.")
