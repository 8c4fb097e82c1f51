"""Writing a mesh as a textured OBJ or as a PLY with faces. Every file says where the mesh came from."""

from pathlib import Path

import numpy as np

from morphkit.clouds import Array, Cloud, Mesh
from morphkit.clouds.ply import MORPH_NOTICE, write_ply
from morphkit.errors import MorphkitError, SampleError
from morphkit.files import safe_name, write_bytes
from morphkit.images import write_image
from morphkit.origin import RECORD_START, Origin, parse_record, record

_HEADER_BYTES = 100_000


def mesh_files(path: Path) -> list[Path]:
    """The files that `write_mesh` may write: the mesh and, for an OBJ, its material and texture."""
    if path.suffix.lower() == ".ply":
        return [path]
    if path.suffix.lower() != ".obj":
        raise MorphkitError(f"{path}: end the name in .obj or .ply, which can record a scan's origin")
    stem = safe_name(path.stem)  # many readers take a space for the end of a name
    return [path, path.with_name(f"{stem}.obj.mtl"), path.with_name(f"{stem}.obj.png")]


def _lines(pattern: str, rows: Array) -> str:
    return f"{pattern}\n" * len(rows) % tuple(rows.ravel().tolist())


def _write_obj(path: Path, mesh: Mesh, origin: Origin) -> None:
    comments = (f"# {MORPH_NOTICE}\n" if origin.get("morph") else "") + f"# {record(origin)}\n"
    vertices, corners = _lines("v %.8g %.8g %.8g", mesh.points), mesh.triangles + 1
    if mesh.uv is None:
        write_bytes(path, (comments + vertices + _lines("f %d %d %d", corners)).encode())
        return
    _, library, texture = mesh_files(path)
    uv = np.zeros((len(mesh.points), 2))
    uv[mesh.triangles] = mesh.uv
    write_image(texture, mesh.textures[0].image, origin)
    write_bytes(library, f"{comments}newmtl skin\nKa 1 1 1\nKd 1 1 1\nKs 0 0 0\nmap_Kd {texture.name}\n".encode())
    faces = _lines("f %d/%d %d/%d %d/%d", corners.repeat(2, axis=1))
    text = f"{comments}mtllib {library.name}\n{vertices}{_lines('vt %.5f %.5f', uv)}usemtl skin\n{faces}"
    write_bytes(path, text.encode())


def write_mesh(path: Path, mesh: Mesh, origin: Origin) -> None:
    """Write a mesh that has no colour, or one texture without seams. A PLY holds the colours of its vertices."""
    if path.suffix.lower() == ".ply":
        write_ply(path, Cloud(mesh.points, mesh.colours), origin, mesh.triangles)
    else:
        _write_obj(path, mesh, origin)


def obj_origin(path: Path) -> Origin:
    """What `write_mesh` recorded in an OBJ; empty for other people's files."""
    with path.open("rb") as file:
        lines = file.read(_HEADER_BYTES).decode("utf-8-sig", "replace").splitlines()
    try:
        return next((parse_record(line[2:]) for line in lines if line.startswith(f"# {RECORD_START}")), {})
    except ValueError:
        raise SampleError("the record of its origin is damaged") from None
