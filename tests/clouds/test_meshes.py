"""A morph as a surface: its mesh, its files, and pictures of it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from morphkit import MorphkitError, morph_scans, read_image, read_scan, view_scan
from morphkit.clouds import Cloud
from morphkit.clouds.mesh_files import write_mesh
from morphkit.clouds.ply import write_ply
from morphkit.clouds.read import cloud_origin
from morphkit.datasets.base import Sample
from morphkit.datasets.clouds import CloudFolder
from morphkit.datasets.heads import Heads
from morphkit.faces3d.surface import face_surface
from morphkit.images import read_origin
from morphkit.origin import morph_origin
from tests.clouds.heads import save_obj, to_surface

ORIGIN = morph_origin(("ann", "bo\nb"), "bcpd", {})


@pytest.fixture(scope="module")
def faces():
    heads = Heads(subjects=2)
    return [heads.true_blend(name, name, 0) for name in ("h1", "h2")]


@pytest.fixture(scope="module")
def mesh(faces):
    return face_surface(faces[0], 1)


def test_the_surface_is_one_disc_with_a_smooth_rim_even_over_a_hole(faces):
    face = faces[0]
    mesh = face_surface(face.select(np.linalg.norm(face.points[:, :2] - (9, -9), axis=1) > 4), 1)
    sides = np.sort(mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    edges, uses = np.unique(sides, axis=0, return_counts=True)
    assert uses.max() == 2 and len(mesh.points) - len(edges) + len(mesh.triangles) == 1
    rim = mesh.points[edges[uses == 1]]
    assert (
        np.linalg.norm(rim[:, 0] - rim[:, 1], axis=1).sum() < 1.25 * np.pi * np.ptp(face.points[:, :2], axis=0).mean()
    )
    a, b, c = (mesh.points[corner] for corner in mesh.triangles.T)
    assert ((np.cross(b - a, c - a) * (a - (0, 5, -110))).sum(1) > 0).all()
    assert np.median(gaps := to_surface(face.points, mesh)) < 0.1 and np.percentile(gaps, 90) < 0.5


@pytest.mark.parametrize("name", ["my morph.obj", "morph.ply"])
def test_open3d_reads_the_mesh_with_its_colours(faces, mesh, tmp_path, name):
    import open3d

    write_mesh(path := tmp_path / name, mesh, ORIGIN)
    read = open3d.io.read_triangle_mesh(str(path), True)
    assert len(read.triangles) == len(mesh.triangles)
    corners = np.asarray(read.vertices)[np.asarray(read.triangles).ravel()]
    if read.has_textures():
        texture = np.asarray(read.textures[-1])  # Open3D stores it bottom row first
        columns, rows = (np.asarray(read.triangle_uvs) * len(texture)).astype(int).T
        colours = texture[rows, columns]
    else:
        colours = 255 * np.asarray(read.vertex_colors)[np.asarray(read.triangles).ravel()]
    true = faces[0].colours[KDTree(faces[0].points).query(corners)[1]]
    assert np.abs(colours - true.astype(float)).mean() < 3
    assert cloud_origin(path)["contributors"] == ["ann", "bo\nb"]
    assert all(b"FACE MORPH" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_morphs_obj_is_refused_as_a_bona_fide_and_its_picture_is_marked(mesh, tmp_path):
    write_mesh(path := tmp_path / "a.obj", mesh, ORIGIN)
    with pytest.raises(MorphkitError, match="it is a morph"):
        CloudFolder(path=tmp_path).face(Sample("ann", "a", path))
    picture = view_scan(path, tmp_path / "view.png")
    assert read_origin(tmp_path / "view.png")["morph"] and (read_image(tmp_path / "view.png") == picture).all()
    front, side, _ = ((view != view[0, 0]).any(2).mean() for view in np.hsplit(picture, 3))
    assert 0.25 < front < 0.45 and 0.1 < side < front
    with pytest.raises(MorphkitError, match="would overwrite the scan's texture"):
        view_scan(path, path.with_name("a.obj.png"))


def test_a_scan_without_colour_gives_a_mesh_without_a_texture(faces, mesh, tmp_path):
    write_ply(tmp_path / "a.ply", Cloud(faces[1].points), {"data": "synthetic"})
    save_obj(tmp_path / "b.obj", replace(mesh, points=mesh.points / 10))
    before = set(tmp_path.iterdir())
    morph = morph_scans(tmp_path / "a.ply", tmp_path / "b.obj", out := tmp_path / "m.obj", spacing=1.5)
    assert set(tmp_path.iterdir()) - before == {out} and cloud_origin(out)["data"] == "synthetic"
    assert morph.colours is None and read_scan(out).colours is None
    np.testing.assert_allclose(read_scan(out).points, morph.points, atol=1e-4)
