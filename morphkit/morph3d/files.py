"""One morph, from two scan files to a third."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pydantic import Field

from morphkit.clouds import Cloud, Unit
from morphkit.clouds.ply import write_ply
from morphkit.clouds.read import decode_cloud
from morphkit.errors import MorphkitError
from morphkit.faces3d.prepare import Face, prepare_face
from morphkit.images import errors_about
from morphkit.morph3d import KINDS
from morphkit.origin import morph_origin
from morphkit.settings import Settings, build, options_of


class Preparation(Settings):
    spacing: float = Field(0.6, ge=0.3, le=3)
    unit: Unit | None = None

    def face(self, path: Path) -> Face:
        with errors_about(path):
            return prepare_face(decode_cloud(path), spacing=self.spacing, unit=self.unit)


def morph_scans(a: Path | str, b: Path | str, out: Path | str, *, method: str = "bcpd", **options: Any) -> Cloud:
    """Find the face in two scans, morph them, and write a PLY in a's frame and unit, marked as a morph.

    The options are the method's, and `spacing` and `unit`.
    """
    a, b, out = Path(a), Path(b), Path(out)
    own = {name: options.pop(name) for name in Preparation.model_fields if name in options}
    preparation, morpher = build({}, f"{__name__}:Preparation", own), build(KINDS, method, options)
    if out.suffix.lower() != ".ply":
        raise MorphkitError(f"{out}: end the name in .ply, which can record a scan's origin")
    if out.exists() and any(scan.exists() and out.samefile(scan) for scan in (a, b)):
        raise MorphkitError(f"{out}: the morph would overwrite one of its scans")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(preparation.face, (a, b))
    with errors_about(f"{a} and {b}"):
        morph = morpher.morph(first.cloud, second.cloud)
    placed = Cloud(first.pose.undo(morph.points), morph.colours)
    write_ply(out, placed, morph_origin((a.name, b.name), method, options_of(morpher)))
    return placed
