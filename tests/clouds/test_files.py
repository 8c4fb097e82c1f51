import re
import struct

import numpy as np
import pytest
from PIL import Image

from morphkit import read_scan
from morphkit.clouds import Cloud, Mesh, TextureMap
from morphkit.clouds.ply import ply_origin, write_ply
from morphkit.clouds.read import cloud_files
from morphkit.clouds.triangles import grid_triangles
from morphkit.errors import SampleError
from morphkit.origin import morph_origin
from tests.clouds.heads import save_obj

SIDE = 25
X, Y = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, SIDE), np.linspace(0, 1, SIDE)))
POINTS = np.column_stack([X, Y, X * X + Y * Y]).round(4)
COLOURS = np.column_stack([255 * X, 255 * Y, 0 * X + 50]).round().astype(np.uint8)
TRIANGLES = grid_triangles(SIDE, SIDE)
QUADS = np.column_stack([TRIANGLES[::2], TRIANGLES[1::2, 2]])
# Red grows to the right and green upwards, as in COLOURS.
IMAGE = np.dstack([*np.meshgrid(np.arange(256), np.arange(256)[::-1]), np.full((256, 256), 50)]).astype(np.uint8)
MESH = Mesh(POINTS, COLOURS, TRIANGLES, POINTS[TRIANGLES, :2], [TextureMap(IMAGE, np.ones(len(TRIANGLES), bool))])


def rows(pattern, *columns):
    return "".join(pattern.format(*row) + "\n" for row in np.hstack([each.astype(object) for each in columns]))


def assert_is_the_sheet(scan):
    cloud = scan.sample(3000) if isinstance(scan, Mesh) else scan
    assert not isinstance(scan, Mesh) or scan.areas().sum() == pytest.approx(MESH.areas().sum(), rel=1e-3)
    np.testing.assert_allclose(scan.points, POINTS, atol=1e-5)
    np.testing.assert_allclose(cloud.colours, cloud.points * (255, 255, 0) + (0, 0, 50), atol=4)


XYZ = rows("{} {} {} {} {} {}", POINTS, COLOURS)
PLY = "ply\nformat {} 1.0\n{}element vertex 625\nproperty float x\nproperty float y\nproperty float z\n{}end_header\n"
RGB = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
FACES = "element face {}\nproperty list uchar int vertex_indices\n"
TEXTS = {
    "plain.xyz": XYZ,
    "windows.XYZ": "\ufeffX,Y,Z,R,G,B\r\n" + XYZ.replace(" ", ",").replace("\n", "\r\n"),
    "cloudcompare.xyz": "//X Y Z R G B Nx Ny Nz\n625\n" + XYZ.replace("\n", " 0 0 1\n"),
    "normals_first.xyzrgb": rows("{};{};{};0;0;1;{};{};{}", POINTS, COLOURS / 255),
    "named.xyz": "id b g r x y z\r" + rows("7 {} {} {} {} {} {}", COLOURS[:, ::-1], POINTS).replace("\n", "\r"),
    "labelled.xyz": "# x y z r g b Scalar field\n" + XYZ.replace("\n", " skin\n") + "# the end\n",
    "points.ply": PLY.format("ascii", "", RGB) + XYZ,
    "quads.ply": PLY.format("ascii", "", RGB + FACES.format(len(QUADS))) + XYZ + rows("4 {} {} {} {}", QUADS),
    "meshlab.ply": (
        PLY.format(
            "ascii", "comment TextureFile skin.png\n", FACES.format(1152) + "property list uchar float texcoord\n"
        )
        + rows("{} {} {}", POINTS)
        + rows("3 {} {} {} 6" + " {}" * 6, TRIANGLES, MESH.uv.reshape(-1, 6))
    ),
    "vertex_colours.obj": rows("v {} {} {} {} {} {}", POINTS, COLOURS / 255) + rows("f {} {} {} {}", QUADS - 625),
    "normals.obj": rows("v {} {} {} {} {} {}", POINTS, COLOURS) + rows("f {}//1 {}//1 {}//1", TRIANGLES + 1),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_files_as_programs_save_them(tmp_path, name):
    Image.fromarray(IMAGE).save(tmp_path / "Skin.PNG")
    (tmp_path / name).write_text(TEXTS[name], encoding="utf-8", newline="")
    assert_is_the_sheet(read_scan(tmp_path / name))


def test_a_big_endian_ply_of_quads_and_triangles(tmp_path):
    faces = [*QUADS[:100].tolist(), *TRIANGLES[200:400].tolist(), *QUADS[200:].tolist()]
    body = b"".join(struct.pack(">3f3B", *point, *colour) for point, colour in zip(POINTS, COLOURS, strict=True))
    body += b"".join(struct.pack(f">B{len(face)}i", len(face), *face) for face in faces)
    (tmp_path / "a.ply").write_bytes(
        PLY.format("binary_big_endian", "", RGB + FACES.format(len(faces))).encode() + body
    )
    assert_is_the_sheet(read_scan(tmp_path / "a.ply"))


def test_a_textured_obj_from_another_machine(tmp_path):
    path = save_obj(tmp_path / "my head.obj", MESH, "my head.mtl")
    assert_is_the_sheet(read_scan(path))
    (tmp_path / "my head.mtl").write_text("newmtl skin\r\n  map_Kd -s 1 1 1 C:\\Users\\x\\My Head.JPG\r\n")
    assert_is_the_sheet(read_scan(path))
    assert [file.name for file in cloud_files(path)] == ["my head.obj", "my head.mtl", "my head.jpg"]
    for lost, message in [("my head.jpg", "its texture My Head.JPG is missing"), ("my head.mtl", "its material file")]:
        (tmp_path / lost).unlink()
        with pytest.raises(SampleError, match=f"my head.obj: {message}"):
            read_scan(path)


@pytest.mark.slow
def test_open3d_reads_ours_and_we_read_its(tmp_path):
    import open3d

    origin = morph_origin(("é\nend_header " * 200, "b "), "bcpd", {"alpha": 0.5})
    write_ply(tmp_path / "m.ply", Cloud(POINTS, COLOURS), origin)
    assert (
        ply_origin(tmp_path / "m.ply") == {"software": "morphkit", **origin}
        and b"comment FACE MORPH" in (tmp_path / "m.ply").read_bytes()
    )
    theirs = open3d.io.read_point_cloud(str(tmp_path / "m.ply"))
    for name, options in [
        ("a.pcd", {}),
        ("b.pcd", {"compressed": True}),
        ("c.pcd", {"write_ascii": True}),
        ("d.ply", {}),
    ]:
        open3d.io.write_point_cloud(str(path := tmp_path / name), theirs, **options)
        assert_is_the_sheet(read_scan(path))
        path.write_bytes(path.read_bytes()[:2000])
        with pytest.raises(SampleError, match="truncated"):
            read_scan(path)


BAD = {
    "empty.ply": ("", "empty"),
    "none.ply": (PLY.format("ascii", "", RGB).replace("625", "0"), "empty"),
    "huge.ply": (PLY.format("ascii", "", RGB).replace("625", "900000000"), "past the limit"),
    "cut.ply": (TEXTS["points.ply"][:5000], "truncated"),
    "photo.ply": ("GIF89a", "not a PLY"),
    "flat.xyz": (rows("{} {} 1 {} {} {}", POINTS[:, :2], COLOURS), "flat"),
    "infinite.xyz": (XYZ + "inf 0 0 1 2 3\n", "1 of its 626 points have infinite"),
    "unclear.xyz": (rows("{} {} {} {} {} {} {}", POINTS, COLOURS, COLOURS[:, :1]), "name them in a first line"),
    "ragged.xyz": (XYZ + "1 2\n", "damaged"),
    "commas.xyz": (XYZ.replace(".", ","), "decimal commas"),
    "thousands.xyz": ("x,y,z,r,g,b\n" + XYZ + '"1,200.5",1,2,3,4,5\n', "6 columns but 7 were found"),
    "shifted.xyz": ("x y z r g b\n" + XYZ.replace("\n", " 7\n"), "names 6 columns, but its first row has 7"),
    "spreadsheet.xyz": (XYZ + "#DIV/0! 1 2 3 4 5\n", "spreadsheet error #DIV/0!"),
    "few.xyz": (XYZ[: XYZ.index("\n", 500)], "a face needs at least 500"),
    "beyond.obj": (TEXTS["normals.obj"] + "f 1//1 2//1 999//1\n", "does not exist"),
    "cut.obj": (TEXTS["normals.obj"] + "f 1//1 2/", "truncated"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name):
    text, cause = BAD[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(SampleError, match=f"{re.escape(name)}: .*{cause}"):
        read_scan(tmp_path / name)
