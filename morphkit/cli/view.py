"""`morphkit view`."""

from pathlib import Path
from typing import Annotated

import typer


def view(
    scan: Annotated[Path, typer.Argument(help="A 3D scan or morph.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The picture to write: .png, .jpg or .tif.")],
) -> None:
    """Draw the face in a 3D scan or morph. The picture shows it from the front, from the side, and without colour."""
    from morphkit.faces3d.viewing import view_scan

    view_scan(scan, out)
    print(f"Wrote {out}")
