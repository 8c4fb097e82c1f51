from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from morphkit.clouds import Cloud
from morphkit.clouds.voxels import spacing_of
from morphkit.errors import SampleError
from morphkit.faces3d.holes import enclosed
from morphkit.faces3d.lift import fit_landmarks
from morphkit.faces3d.pose import IN_PLACE
from morphkit.faces3d.prepare import prepare_face
from morphkit.faces3d.render import VIEW_MM, render
from morphkit.faces3d.sculpted import face_depth, sculpted_head
from tests.clouds.heads import MISHAPS, ict_model, random_head, real_scan, scanned


@pytest.fixture(scope="module")
def head():
    return random_head(sculpted_head(), np.random.default_rng(3))


@pytest.mark.parametrize(("seed", "mm_per_unit"), [(0, 1), (1, 1000), (2, 25.4)])
def test_a_face_is_found_at_any_pose_and_keeps_its_size(head, seed, mm_per_unit):
    turn = Rotation.random(random_state=seed)
    moved = replace(head, points=(turn.apply(head.points) + 500) / mm_per_unit)
    found, usual = prepare_face(moved).pose, prepare_face(head, pose=IN_PLACE).pose
    assert np.abs(found.apply(moved.points) - usual.apply(head.points)).max() < 0.5


def test_an_odd_unit_gives_a_face_of_the_usual_size(head):
    assert prepare_face(replace(head, points=head.points / 170)).pose.scale == pytest.approx(170, rel=0.1)
    with pytest.raises(SampleError, match="in cm, its face would be"):
        prepare_face(head, unit="cm")


def test_strays_go_and_density_evens_out(head):
    rng = np.random.default_rng(0)
    cloud = scanned(head, 30_000, rng)
    lopsided = cloud.select((cloud.points[:, 0] < 0) | (rng.random(len(cloud)) < 0.1))
    face = prepare_face(MISHAPS["strays"](head, lopsided, rng))
    points = face.pose.undo(face.cloud.points)
    gaps = KDTree(head.sample_points(200_000)).query(points)[0]
    assert np.percentile(gaps, 99) < 1 and gaps.max() < 5
    assert (points[:, 0] < 0).mean() == pytest.approx(0.5, abs=0.04)
    assert spacing_of(face.cloud) == pytest.approx(1, abs=0.15)


@pytest.mark.slow
def test_the_face_is_told_from_ears_neck_and_shoulders(shared):
    bust = real_scan(shared)
    bust = replace(bust, points=Rotation.from_euler("xy", (100, 200), degrees=True).apply(bust.points))
    nose = bust.points[real_scan(shared).points[:, 2].argmax()]
    assert np.linalg.norm(prepare_face(bust).pose.apply(nose)) < 10
    rng = np.random.default_rng(1)
    cloud = scanned(random_head(ict_model(shared), rng), 20_000, rng)
    with pytest.raises(SampleError, match="no face found"):
        prepare_face(cloud.select(cloud.points[:, 2] < 50))


@pytest.mark.parametrize("spacing", [0.6, 2])
def test_views_are_true_and_have_no_holes_or_speckle(spacing):
    model = sculpted_head()
    cloud = prepare_face(model.mesh(np.zeros(len(model.identity)), np.zeros(2)), spacing=spacing, pose=IN_PLACE).cloud
    ramp = Cloud(cloud.points, np.rint(cloud.points[:, [0, 1, 1]] + 120).astype(np.uint8))
    view, x = render(ramp, side=VIEW_MM), np.arange(VIEW_MM) - 119.5
    inner = np.hypot(x, x[:, None]) < 50
    assert np.abs(view.depth - face_depth(x, -x))[inner].mean() < 0.2 * (1 + spacing)
    assert np.abs(view.colour[..., 0] - (x + 120))[inner].max() < 2 + spacing
    for yaw in (0, 45, 90):
        seen = ~np.isnan(render(ramp, yaw=yaw).depth)
        assert seen.mean() > 0.1 and (seen == enclosed(seen)).all()


def test_the_sculpted_head_has_a_faces_profile():
    heights = np.arange(-85.0, 85)
    profile = face_depth(np.zeros(1), heights)[:, 0]
    peaks = heights[1:-1][(profile[1:-1] > profile[:-2]) & (profile[1:-1] > profile[2:])]
    np.testing.assert_allclose(peaks, [-66, -42, -30, 0, 50], atol=5)  # chin, both lips, nose, brow
    assert heights[profile.argmax()] == peaks[3]


def test_lifting_recovers_a_known_pose_and_shape(head):
    model, turn = sculpted_head(), Rotation.from_euler("yxz", (15, -5, 8), degrees=True)
    landmarks = turn.apply(head.points[model.landmarks])[:, :2] * (3, -3) + 300
    vertices, camera = fit_landmarks(model, landmarks)
    assert np.degrees((Rotation.from_rotvec(camera[:3]) * turn.inv()).magnitude()) < 3
    error, guess = (np.linalg.norm(each - head.points, axis=1).mean() for each in (vertices, model.mean))
    assert error < 0.75 * guess
