"""Scans that independent writers save in random valid forms, and the habits of exporters."""

import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from morphkit import MorphkitError, read_scan
from morphkit.clouds import Cloud, Mesh
from morphkit.clouds.ply import write_ply
from morphkit.errors import SampleError
from tests.clouds.test_files import COLOURS, FACES, IMAGE, PLY, POINTS, RGB, TRIANGLES, assert_is_the_sheet, rows

FRAMES = [(1, 0), (200, -50), (0.2, 3)]


def assert_same(scan, points, *, coloured, triangles):
    """The scan has these points in any order, and the sheet's colours on them."""
    from scipy.spatial import KDTree

    size = np.ptp(points, axis=0)
    assert max(KDTree(a).query(b)[0].max() for a, b in [(scan.points, points), (points, scan.points)]) < 1e-4 * size[0]
    assert isinstance(scan, Mesh) == triangles and (scan.colours is not None) == coloured
    if triangles:
        assert scan.areas().sum() == pytest.approx(Mesh(points, None, TRIANGLES).areas().sum(), rel=1e-3)
    if coloured:
        cloud = scan.sample(2000) if triangles else scan
        expected = (cloud.points - points.min(0)) / size * (255, 255, 0) + (0, 0, 50)
        np.testing.assert_allclose(cloud.colours, expected, atol=3)


def placed(rng):
    scale, shift = FRAMES[rng.integers(len(FRAMES))]
    return POINTS * scale + shift * rng.random(3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_trimeshs_forms(tmp_path, seed):
    rng = np.random.default_rng(seed)
    suffix, points = ["ply", "obj", "glb", "stl", "off"][seed % 5], placed(rng)
    look = rng.choice(["bare", *["colours"] * (suffix in "ply obj glb"), *["texture"] * (suffix in "obj glb")])
    mesh = trimesh.Trimesh(points, TRIANGLES, vertex_colors=COLOURS if look == "colours" else None, process=False)
    if look == "texture":
        mesh.visual = trimesh.visual.TextureVisuals(uv=POINTS[:, :2], image=Image.fromarray(IMAGE))
    flag, path = bool(rng.integers(2)), tmp_path / f"a.{suffix}"
    options = {
        "ply": {"encoding": "ascii" if flag else "binary", "vertex_normal": bool(rng.integers(2))},
        "obj": {"include_normals": flag},
        "stl": {"file_type": "stl_ascii" if flag else "stl"},
    }
    if suffix == "glb":  # in two pieces, each moved into place by its node
        scene = trimesh.Scene()
        for piece in mesh.submesh(np.array_split(np.arange(len(TRIANGLES)), 2)):
            piece.apply_translation(-(shift := rng.random(3)))
            scene.add_geometry(piece, transform=trimesh.transformations.translation_matrix(shift))
        mesh = scene
    mesh.export(path, **options.get(suffix, {}))
    assert_same(read_scan(path), points, coloured=look != "bare", triangles=True)
    if suffix != "obj":
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        with pytest.raises(SampleError, match="truncated"):
            read_scan(path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_open3ds_forms(tmp_path, seed):
    import open3d

    rng = np.random.default_rng(seed)
    form = ["ply", "pcd", "xyzrgb", "tensor.pcd", "tensor.ply", "mesh.ply", "mesh.obj", "mesh.off"][seed % 8]
    coloured, normals, text, compressed = map(bool, rng.integers(2, size=4))
    points, path, vectors = placed(rng), str(tmp_path / f"a.{form}"), open3d.utility.Vector3dVector
    coloured |= form == "xyzrgb"
    if "mesh" in form:
        mesh = open3d.geometry.TriangleMesh(vectors(points), open3d.utility.Vector3iVector(TRIANGLES))
        mesh.vertex_colors = vectors(COLOURS[: len(COLOURS) * coloured] / 255)
        assert open3d.io.write_triangle_mesh(path, mesh.compute_vertex_normals() if normals else mesh, write_ascii=text)
    else:
        cloud = open3d.geometry.PointCloud(vectors(points))
        cloud.colors = vectors(COLOURS[: len(COLOURS) * coloured] / 255)
        cloud.normals = vectors(np.tile([0.0, 0.6, 0.8], (len(points) * normals, 1)))
        io = open3d.t.io if "tensor" in form else open3d.io
        cloud = open3d.t.geometry.PointCloud.from_legacy(cloud, open3d.core.float64) if "tensor" in form else cloud
        assert io.write_point_cloud(path, cloud, write_ascii=text, compressed=compressed)
    assert_same(read_scan(path), points, coloured=coloured, triangles="mesh" in form)


VERTICES = rows("v {} {} {}", POINTS) + rows("vt {} {}", POINTS[:, :2])
PAINTED = rows("v {} {} {} {} {} {}", POINTS, COLOURS / 255)
SKIN = "usemtl skin\n" + rows("f {0}/{0} {1}/{1} {2}/{2}", TRIANGLES + 1)
BRIGHT = np.where(np.arange(625)[:, None] == 624, [1.02, 1.01, 50 / 255], COLOURS / 255)
RGB32 = COLOURS.astype(np.uint32) @ np.uint32([65536, 256, 1])
STRIPS = [[at + column + up for column in range(25) for up in (25, 0)] + [-1] for at in range(0, 600, 25)]
HABITS = {
    "over_one.obj": rows("v {} {} {} {} {} {}", POINTS, BRIGHT),
    "mixed_corners.obj": PAINTED
    + rows("f {}/1/1 {}/1/1 {}/1/1", TRIANGLES[::2] + 1)
    + rows("f {} {} {}", TRIANGLES[1::2] + 1),
    "open_corners.obj": PAINTED + rows("f {}// {}// {}//", TRIANGLES + 1),
    "continued.obj": (PAINTED + rows("f {} {} \\\n {}", TRIANGLES + 1)).replace("\n", "\r\n"),
    "old_mac.obj": PAINTED.replace("\n", "\r"),
    "backwards.obj": rows("v {} {} {} {} {} {}", POINTS[:50], COLOURS[:50])
    + rows("f {} {} {}", TRIANGLES[:48] - 50)
    + rows("v {} {} {} {} {} {} 1", POINTS[50:], COLOURS[50:])
    + rows("f {} {} {}", TRIANGLES[48:] - 625),
    "zbrush.obj": rows("v {} {} {}", POINTS) + rows("#MRGB ff{:02x}{:02x}{:02x}", COLOURS),
    "alpha.xyz": rows("{} {} {} {} {} {} 255", POINTS, COLOURS),
    "intensity.xyz": rows("{} {} {} -{}.5 {} {} {}", POINTS, COLOURS[:, :1], COLOURS),
    "everything.xyz": rows("{} {} {} {} {} {} 1 0 0.6 0.8", POINTS, COLOURS / 255),
    "holes.xyz": "nan nan nan 0 0 0\n" + rows("{} {} {} {} {} {}", POINTS, COLOURS),
    "holes.ply": PLY.format("ascii", "comment no end_header yet\n", RGB + FACES.format(1153)).replace("625", "626")
    + "nan nan nan 0 0 0\n"
    + rows("{} {} {} {} {} {}", POINTS, COLOURS)
    + rows("3 {} {} {}", np.vstack([[0, 1, 2], TRIANGLES + 1])),
    "packed.ply": PLY.format("ascii", "", "property uint rgb\nelement camera 1\n")
    + rows("{} {} {} {}", POINTS, RGB32[:, None]),
    "strips.ply": PLY.format("ascii", "", RGB + "element tristrips 1\nproperty list int int vertex_indices\n")
    + rows("{} {} {} {} {} {}", POINTS, COLOURS)
    + " ".join(map(str, [np.size(STRIPS), *np.ravel(STRIPS)])),
}


@pytest.mark.parametrize("name", HABITS)
def test_exporters_habits(tmp_path, name):
    (tmp_path / name).write_text(HABITS[name], newline="")
    assert_is_the_sheet(read_scan(tmp_path / name))


@pytest.mark.parametrize(
    ("top", "named", "lies"),
    [
        ("mtllib a.mtl", "../textures/a.png", "../textures/a.png"),
        ("mtllib a.mtl", "a.png", "../textures/A.PNG"),
        ("# mtllib old.mtl\nmtllib a.mtl", "-colorspace sRGB -bm 1 -clamp on a.png", "a.png"),
        ("mtllib other.mtl a.mtl", "a.tga # the skin", "a.tga"),
        ("mtllib before renaming.mtl", "D:\\work\\Maps 2\\a.png", "maps 2/a.png"),
        ("", '"/home/x/my%20skin.png"', "my skin.png"),
        ("mtllib ./A.MTL", "Zoe\u0308 -final v2.png", "Zoë -final v2.png"),
    ],
)
def test_where_a_texture_lies_and_how_it_is_spelt(tmp_path, top, named, lies):
    (folder := tmp_path / "source").mkdir()
    (folder / lies).parent.mkdir(exist_ok=True)
    Image.fromarray(IMAGE).save(folder / lies)
    (folder / "a.mtl").write_text(f"newmtl skin\nmap_Kd {named}\n", encoding="utf-8")
    (folder / "a.obj").write_text(f"{top}\n{VERTICES}{SKIN}")
    assert_is_the_sheet(read_scan(folder / "a.obj"))


def test_a_textures_scale_and_offset(tmp_path):
    Image.fromarray(np.hstack([0 * IMAGE, IMAGE, IMAGE[:, ::-1], IMAGE])).save(tmp_path / "a.png")
    (tmp_path / "a.mtl").write_text("newmtl skin\nmap_Kd -s 0.25 1 1 -o 0.25 0 0 a.png\n")
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{VERTICES}{SKIN}")
    cloud = read_scan(tmp_path / "a.obj").sample(3000)
    assert np.abs(cloud.colours - cloud.points * (255, 255, 0) - (0, 0, 50)).mean() < 1


def test_colours_of_faces(tmp_path):
    body = rows("{} {} {}", POINTS) + rows("3 {} {} {} {} {} {}", TRIANGLES, COLOURS[TRIANGLES].mean(1).astype(int))
    (tmp_path / "a.ply").write_text(PLY.format("ascii", "", FACES.format(len(TRIANGLES)) + RGB) + body)
    assert np.abs(read_scan(tmp_path / "a.ply").colours - COLOURS.astype(int)).mean() < 1


@pytest.mark.parametrize("row", ["{} {} {}", "{} {} {} 0 0.6 0.8", "{} {} {} 9 9 9", "{} {} {} 0.7"])
def test_a_scan_without_colour(tmp_path, row):
    (tmp_path / "a.xyz").write_text(rows(row, POINTS))
    write_ply(tmp_path / "a.ply", read_scan(tmp_path / "a.xyz"), {})
    scan = read_scan(tmp_path / "a.ply")
    assert scan.colours is None and scan.points == pytest.approx(POINTS, abs=1e-6)


def test_a_scan_far_from_the_origin_keeps_its_shape_even_with_a_stray_point(tmp_path):
    far = POINTS / 5 + (5e5, 5e6, 200)
    write_ply(tmp_path / "a.ply", Cloud(far, COLOURS), {})
    assert (trimesh.load(tmp_path / "a.ply").vertices == far).all()
    (tmp_path / "a.xyz").write_text(rows("{} {} {}", np.vstack([far, [0, 0, 0]])))
    assert (read_scan(tmp_path / "a.xyz").points[:-1] == far).all()


def test_without_open3d_one_line_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    trimesh.Trimesh(POINTS, TRIANGLES).export(tmp_path / "a.stl")
    with pytest.raises(MorphkitError, match=r"STL files need Open3D.*libgl1"):
        read_scan(tmp_path / "a.stl")


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("fields", ["x y z rgba", "x y z _ rgb _", "rgb intensity x y z"])
def test_pcd_as_the_point_cloud_library_writes_it(tmp_path, fields, text):
    values = {"x": POINTS[:, 0], "y": POINTS[:, 1], "z": POINTS[:, 2], "rgb": RGB32, "rgba": RGB32 | 0xFF000000}
    columns = [values.get(name, POINTS[:, 0]) for name in fields.split()]
    table = np.rec.fromarrays([each.astype(f"<{each.dtype.kind}4") for each in columns])
    header = f"# .PCD v0.7\nVERSION 0.7\nFIELDS {fields}\nSIZE{' 4' * len(columns)}\n"
    header += f"TYPE {' '.join(each.dtype.kind.upper() for each in columns)}\nCOUNT{' 1' * len(columns)}\n"
    header += f"WIDTH 25\nHEIGHT 25\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 625\nDATA {'ascii' if text else 'binary'}\n"
    body = "".join(" ".join(map(str, row)) + "\n" for row in table.tolist()).encode() if text else table.tobytes()
    (tmp_path / "a.pcd").write_bytes(header.encode() + body)
    assert_is_the_sheet(read_scan(tmp_path / "a.pcd"))


@pytest.mark.slow
def test_an_off_with_colours_from_0_to_1_and_then_a_face_astray(tmp_path):
    body = rows("{} {} {} {} {} {} 1", POINTS, COLOURS / 255) + rows("3 {} {} {}", TRIANGLES)
    (tmp_path / "a.off").write_text(f"COFF\n# a comment\n625 {len(TRIANGLES)} 0\n{body}")
    assert_is_the_sheet(read_scan(tmp_path / "a.off"))
    (tmp_path / "a.off").write_text(f"COFF\n625 {len(TRIANGLES) + 1} 0\n{body}4 0 1 2 99999999\n")
    with pytest.raises(SampleError, match="does not exist"):
        read_scan(tmp_path / "a.off")
