from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from morphkit import MorphkitError, morph_scans, read_image, read_scan
from morphkit.clouds import Cloud
from morphkit.clouds.ply import ply_origin, write_ply
from morphkit.errors import SampleError
from morphkit.faces.detect import find_face
from morphkit.faces3d.depth_views import depth_map
from morphkit.faces3d.lift import lift_photo
from morphkit.faces3d.pose import IN_PLACE
from morphkit.faces3d.prepare import prepare_face
from morphkit.faces3d.render import render
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.morph3d.bcpd import LiteralMorpher, MidwayMorpher
from morphkit.morph3d.projection import ProjectionMorpher, neighbour_distances
from tests.clouds.heads import (
    FACE,
    MISHAPS,
    aligned,
    ict_model,
    random_head,
    real_scan,
    scanned,
    shares_of_the_way,
)
from tests.support import orl_photo, refusal, run


@pytest.fixture(scope="module")
def faces():
    return [prepare_face(lift_photo(orl_photo(subject), sculpted_head()), pose=IN_PLACE).cloud for subject in (1, 5)]


@pytest.fixture(scope="module")
def scans(shared, tmp_path_factory):
    """Two heads, their scans in a.ply and b.ply, and the command's morph of them."""
    rng, folder = np.random.default_rng(7), tmp_path_factory.mktemp("scans")
    heads = [random_head(ict_model(shared, FACE), rng, tint=tint) for tint in (-20, 40)]
    for name, head in zip("ab", heads, strict=True):
        write_ply(folder / f"{name}.ply", scanned(head, 20_000, rng), {})
    run("morphkit", "morph", "a.ply", "b.ply", "-o", "morph.ply", cwd=folder)
    mesh = read_scan(folder / "morph.ply")
    return heads, folder, Cloud(mesh.points, mesh.colours)


def front_gap(a, b):
    return np.nanmean(np.abs(depth_map(a.points, 1) - depth_map(b.points, 1)))


@pytest.mark.slow
def test_the_morph_is_midway_in_shape_and_colour(scans):
    (a, b), folder, morph = scans
    assert all(0.35 < share < 0.65 for share in shares_of_the_way(morph, a, b))
    middle = replace(a, points=(a.points + b.points) / 2, colours=a.colours + np.uint8(30)).sample(200_000)
    nearest = KDTree(middle.points).query(aligned(morph.points[::10], middle.points))[1]
    errors = morph.colours[::10].astype(int) - middle.colours[nearest]
    assert np.abs(errors).mean() < 1.5  # a level is 2 mm along the ramp; either face's own colour is 30 away
    assert ply_origin(folder / "morph.ply")["contributors"] == ["a.ply", "b.ply"]


@pytest.mark.slow
@pytest.mark.parametrize("mishap", MISHAPS)
def test_the_morph_does_not_depend_on_how_a_scan_came(scans, tmp_path, mishap):
    (a, b), folder, usual = scans
    write_ply(tmp_path / "b.ply", MISHAPS[mishap](b, read_scan(folder / "b.ply"), np.random.default_rng(0)), {})
    morph = morph_scans(folder / "a.ply", tmp_path / "b.ply", tmp_path / "morph.ply")
    assert all(0.35 < share < 0.65 for share in shares_of_the_way(morph, a, b))
    distances = KDTree(usual.points).query(morph.points)[0]
    assert distances.mean() < 0.6 and np.percentile(distances, 90) < 1
    assert len(morph) > 0.7 * len(usual)


@pytest.mark.slow
def test_the_morph_lies_in_the_first_scans_frame_and_unit(scans, tmp_path):
    _, folder, usual = scans
    a, turn = read_scan(folder / "a.ply"), np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    write_ply(tmp_path / "a.ply", replace(a, points=a.points @ turn / 1000), {})
    morph = morph_scans(tmp_path / "a.ply", folder / "b.ply", tmp_path / "morph.ply")
    assert KDTree(usual.points).query(1000 * morph.points @ turn.T)[0].mean() < 0.6


@pytest.mark.slow
def test_a_real_scan_morphs_with_a_lifted_face(shared, mirror):
    from morphkit.faces3d.ict import ict_head

    photo = read_image(next(mirror.glob("debruine/*/*/inst/neutral_front/004_03.jpg")))
    real, lifted = prepare_face(real_scan(shared)).cloud, prepare_face(lift_photo(photo, ict_head())).cloud
    morph = MidwayMorpher().morph(lifted, real)
    assert morph.quality["registration_residual_mm"] < 1
    assert 0.3 < front_gap(morph, lifted) / front_gap(real, lifted) < 0.7
    left, _, right, _ = find_face(render(morph).colour).box
    assert 140 < (left + right) / 2 < 180


@pytest.mark.parametrize("morpher", [MidwayMorpher, ProjectionMorpher])
def test_alpha_is_the_second_faces_share(faces, morpher):
    a, b = faces
    for alpha in (0, 0.5, 1):
        morph = morpher(alpha=alpha).morph(a, b)
        to_a, to_b = front_gap(morph, a), front_gap(morph, b)
        assert to_a / (to_a + to_b) == pytest.approx(alpha, abs=0.25)
        tones = [cloud.colours[np.hypot(*cloud.points[:, :2].T) < 45].mean() for cloud in (a, b, morph)]
        assert tones[2] == pytest.approx(tones[0] + alpha * (tones[1] - tones[0]), abs=3)


def test_the_outlier_filter_finds_the_neighbours_that_a_tree_finds(faces):
    depth, across = render(faces[0], side=120).depth, 2.0 * np.arange(120)
    depth[60, 60] += 30
    grid = np.dstack([*np.meshgrid(across, -across), depth])
    points = grid[~np.isnan(depth)]
    np.testing.assert_allclose(neighbour_distances(grid), KDTree(points).query(points, 20)[0].mean(1))


def test_the_papers_equations_give_the_second_shape(faces):
    a, b = faces
    points = LiteralMorpher().morph(a, b).points[::10]
    to_a, to_b = (KDTree(each.points).query(aligned(points, each.points))[0].mean() for each in faces)
    assert to_b < 0.6 and to_b < to_a / 1.5


def test_a_registration_that_fails_makes_no_morph(faces):
    a, b = faces
    rubble = Cloud(b.points + np.random.default_rng(0).normal(0, 25, (len(b), 1)) * (0, 0, 1), b.colours)
    with pytest.raises(SampleError, match="did not converge"):
        MidwayMorpher().morph(a, rubble)
    with pytest.raises(SampleError, match="too little of the same part"):
        MidwayMorpher().morph(a.select(a.points[:, 1] > 0), b.select(b.points[:, 1] < 5))


def test_bad_requests_are_refused_and_lose_nothing(faces, tmp_path):
    a, ball = tmp_path / "a.ply", tmp_path / "ball.ply"
    write_ply(a, faces[0], {})
    points = np.random.default_rng(0).normal(size=(3000, 3))
    write_ply(ball, Cloud(points / np.linalg.norm(points, axis=1, keepdims=True), faces[0].colours[:3000]), {})
    before = a.read_bytes()
    for second, out, options, message in [
        (ball, "m.ply", {}, r"ball\.ply: no face found"),
        (a, "a.ply", {}, "would overwrite"),
        (a, "m.stl", {}, r"end the name in \.obj or \.ply"),
        (a, "m.ply", {"method": "exact"}, "needs a study"),
        (a, "m.ply", {"method": "bpcd"}, "did you mean 'bcpd'"),
        (a, "m.ply", {"spacing": 0}, "spacing"),
    ]:
        with pytest.raises(MorphkitError, match=message):
            morph_scans(a, second, tmp_path / out, **options)
    assert "photo.jpg: not a 3D scan" in refusal("morph", "photo.jpg", "b.ply", "-o", "m.ply", cwd=tmp_path)
    assert a.read_bytes() == before and sorted(tmp_path.iterdir()) == [a, ball]
