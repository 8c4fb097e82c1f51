"""Synthetic heads, the matcher that is trained for them, and correspondence whose truth they know."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from morphkit import MorphkitError
from morphkit.clouds import Cloud
from morphkit.datasets.heads import Heads
from morphkit.faces3d.depth_views import depth_map
from morphkit.faces3d.paint import painted_head
from morphkit.faces3d.scanner import range_scan
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.morph3d.bcpd import LiteralMorpher, MidwayMorpher
from morphkit.morph3d.exact import ExactMorpher
from morphkit.morph3d.projection import ProjectionMorpher
from morphkit.pipeline.depth_training import model_head_maps
from morphkit.recognition.depth import Geometric, Lda
from morphkit.recognition.discriminants import fit_discriminants
from tests.clouds.heads import FEATURES, feature_gaps, painted_face
from tests.clouds.test_depth import eer

HEADS = Heads(subjects=10, spacing=2)


@pytest.fixture(scope="module")
def faces():
    return [HEADS.face(sample) for sample in HEADS.samples()]


def template(cloud):
    return Geometric().embed(depth_map(cloud.points, HEADS.spacing)[None])[0]


def test_a_head_depends_on_the_seed_and_not_on_how_many_there_are(faces):
    sample = HEADS.samples()[3]
    np.testing.assert_array_equal(Heads(subjects=2, probes=3, spacing=2).face(sample).points, faces[3].points)
    other = Heads(seed=1, spacing=2)
    assert other.key(sample) != HEADS.key(sample)
    assert np.linalg.norm(template(other.face(sample)) - template(faces[3])) > 0.5


def test_the_scanner_adds_noise_of_the_stated_size():
    model = sculpted_head()
    head = painted_head(model, np.zeros(len(model.identity)), np.zeros(2))
    head.points[:, 2] = 0
    points = range_scan(head, 1, np.random.default_rng(0)).points
    inner = points[np.hypot(*points[:, :2].T) < 40]
    variances, axes = np.linalg.eigh(np.cov(inner.T))
    assert np.sqrt(variances[0]) == pytest.approx(0.3, abs=0.03)
    assert 0 < np.degrees(np.arccos(abs(axes[2, 0]))) < 10


def test_exact_is_midway_and_bcpd_comes_close_to_it(faces):
    a, b = faces[0], faces[2]
    exact = template(ExactMorpher().morph_subjects(HEADS, "h1", "h2"))
    to_a, to_b, to_bcpd, to_literal = (
        np.linalg.norm(template(each) - exact)
        for each in (a, b, MidwayMorpher().morph(a, b), LiteralMorpher().morph(a, b))
    )
    assert to_a / (to_a + to_b) == pytest.approx(0.5, abs=0.1)
    assert to_bcpd < 0.5 * min(to_a, to_b, to_literal)


@pytest.mark.parametrize("morpher", [MidwayMorpher, ProjectionMorpher])
def test_a_face_without_colour_morphs_in_shape(faces, morpher):
    a, b = Cloud(faces[0].points), faces[2]
    morph = morpher().morph(a, b)
    to_a, to_b = (np.linalg.norm(template(morph) - template(each)) for each in (a, b))
    assert morph.colours is None and to_a / (to_a + to_b) == pytest.approx(0.5, abs=0.15)


def test_discriminants_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    subjects = rng.normal(size=(80, 1, 60)) * np.geomspace(5, 0.1, 60) + rng.normal(size=(80, 3, 60))
    vectors = subjects.reshape(-1, 60)
    mean, axes = fit_discriminants(list(subjects), 5)
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(vectors, np.arange(80).repeat(3))
    assert all(subspace_angles(axes[:, [at]], peer.scalings_[:, [at]]) < 1e-6 for at in range(5))
    np.testing.assert_allclose(((vectors - mean) @ axes).var(0), 1)
    with pytest.raises(MorphkitError, match="allow 3 dimensions, not 5"):
        fit_discriminants(list(subjects[:4]), 5)


def test_lda_tells_unseen_heads_apart_and_checks_its_weights(faces, tmp_path):
    path = tmp_path / "weights.safetensors"
    path.write_bytes(Lda(dimensions=12).train([model_head_maps(HEADS, 0, number) for number in range(30)]))
    maps = np.array([depth_map(face.points, HEADS.spacing) for face in faces]).reshape(10, 2, 128, 128)
    assert eer(Lda(dimensions=12, weights=path), maps) < 3
    few, many = (Lda(dimensions=count, weights=path).embed(maps[0]) for count in (4, 12))
    np.testing.assert_allclose(few, many[:, :4], atol=1e-5)
    (tmp_path / "text").write_text("weights")
    for weights, message in ((path, "has 12 dimensions"), (tmp_path / "text", "not the weights"), (None, "no public")):
        with pytest.raises(MorphkitError, match=message):
            Lda(weights=weights).embed(maps[0])


def test_colour_brings_the_features_within_a_millimetre():
    rng = np.random.default_rng(11)
    pairs = [(*painted_face(sculpted_head(), rng), *painted_face(sculpted_head(), rng)) for _ in range(4)]
    shape, colour = (
        np.mean([feature_gaps(MidwayMorpher(guide=guide), *pair) for pair in pairs], 0) for guide in ("shape", "colour")
    )
    assert all(colour[part].mean() < min(1, shape[part].mean()) for part in FEATURES.values())
