"""One morph, from two scan files to a third."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import Field

from morphkit.clouds import Cloud, Unit
from morphkit.clouds.mesh_files import mesh_files, write_mesh
from morphkit.clouds.read import cloud_files, cloud_origin, decode_cloud
from morphkit.errors import MorphkitError
from morphkit.faces3d.prepare import Face, prepare_face
from morphkit.faces3d.surface import face_surface
from morphkit.images import errors_about
from morphkit.morph3d import KINDS, CloudMorpher
from morphkit.origin import Origin, morph_origin
from morphkit.settings import Settings, build, options_of


class Preparation(Settings):
    spacing: float = Field(0.6, ge=0.3, le=3)
    unit: Unit | None = None

    def face(self, path: Path) -> Face:
        with errors_about(path):
            return prepare_face(decode_cloud(path), spacing=self.spacing, unit=self.unit)


def _refuse_overwriting(outputs: list[Path], scans: tuple[Path, Path]) -> None:
    for output, scan in product(filter(Path.exists, outputs), scans):
        with errors_about(scan):
            own = cloud_files(scan)
        if any(map(output.samefile, own)):
            raise MorphkitError(f"{output}: the morph would overwrite one of its scans")


def _labels(*scans: Path) -> Origin:
    """What the scans say of their data, such as that it is synthetic."""
    labels = dict.fromkeys(filter(None, (cloud_origin(scan).get("data") for scan in scans)))
    return {"data": "; ".join(labels)} if labels else {}


def morph_scans(a: Path | str, b: Path | str, out: Path | str, *, method: str = "bcpd", **options: Any) -> Cloud:
    """Find the face in two scans, morph them, and write a mesh in a's frame and unit, marked as a morph.

    `out` is an OBJ, which gets a texture, or a PLY. The options are the method's, and `spacing` and `unit`. Returns
    the mesh's vertices.
    """
    a, b, out = Path(a), Path(b), Path(out)
    own = {name: options.pop(name) for name in Preparation.model_fields if name in options}
    preparation, morpher = build({}, f"{__name__}:Preparation", own), build(KINDS, method, options)
    if not isinstance(morpher, CloudMorpher):
        raise MorphkitError(f"'{method}' does not morph scan files; it needs a study with a dataset of synthetic heads")
    _refuse_overwriting(mesh_files(out), (a, b))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(preparation.face, (a, b))
    with errors_about(f"{a} and {b}"):
        morph = morpher.morph(first.cloud, second.cloud)
        mesh = face_surface(morph, preparation.spacing)
    mesh = replace(mesh, points=first.pose.undo(mesh.points))
    write_mesh(out, mesh, morph_origin((a.name, b.name), method, options_of(morpher)) | _labels(a, b))
    return Cloud(mesh.points, mesh.colours)
