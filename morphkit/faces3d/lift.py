"""Lifting a photo to 3D: a head model is fitted to its landmarks and coloured from it. The depth is inferred."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from morphkit.clouds import Array, Mesh, TextureMap
from morphkit.faces.detect import Points, find_face, find_landmarks, resize
from morphkit.faces3d.head_model import HeadModel, within_hull
from morphkit.images import Image

_LANDMARK_NOISE_MM = np.array([4.0] * 17 + [3.0] * 10 + [1.5] * 41)[:, None]  # jaw, brows, the rest
_EXPRESSION_SPREAD = np.array([0.6, 0.15])
_GRAZING = 0.2  # the least cosine between the skin's normal and the camera
_TEXELS_PER_MM = 2


def _project(points: Array, camera: Array) -> Points:
    """The points in weak perspective. A camera is a rotation vector, the log of pixels per mm, and a shift in mm."""
    return (Rotation.from_rotvec(camera[:3]).apply(points)[:, :2] * (1, -1) + camera[4:6]) * np.exp(camera[3])


def fit_landmarks(model: HeadModel, landmarks: Points) -> tuple[Array, Array]:
    """The most probable head for a photo's 68 landmarks, as vertices, and its camera."""
    modes = np.concatenate([model.identity, model.expression * _EXPRESSION_SPREAD[:, None, None]])
    mean, own = model.mean[model.landmarks], modes[:, model.landmarks]
    pixels_per_mm = np.sqrt(landmarks.var(0).sum() / mean[:, :2].var(0).sum())

    def fit(camera: Array) -> tuple[Array, Array]:
        """The coefficients for a camera, by ridge regression, and all residuals."""
        noise = _LANDMARK_NOISE_MM * pixels_per_mm
        gaps = ((landmarks - _project(mean, camera)) / noise).ravel()
        moves = _project(own.reshape(-1, 3), np.append(camera[:4], (0, 0))).reshape(len(own), -1, 2) / noise
        moves = moves.reshape(len(own), -1)
        coefficients = np.linalg.solve(moves @ moves.T + np.eye(len(own)), moves @ gaps)
        return coefficients, np.concatenate([gaps - coefficients @ moves, coefficients])

    shift = landmarks.mean(0) / pixels_per_mm - mean[:, :2].mean(0) * (1, -1)
    camera = least_squares(lambda at: fit(at)[1], [0, 0, 0, np.log(pixels_per_mm), *shift], x_scale="jac").x
    return model.mean + np.tensordot(fit(camera)[0], modes, 1), camera


def lift_photo(image: Image, model: HeadModel, landmarks: Points | None = None) -> Mesh:
    """The part of the face that the photo shows, facing front with its nose tip at the origin."""
    landmarks = find_landmarks(image, find_face(image)) if landmarks is None else landmarks
    vertices, camera = fit_landmarks(model, landmarks)
    pixels = _project(vertices, camera)
    uv = (pixels + 0.5) / image.shape[1::-1] * (1, -1) + (0, 1)
    a, b, c = (vertices[corner] for corner in model.triangles.T)
    normals = Rotation.from_rotvec(camera[:3]).apply(np.cross(b - a, c - a))
    facing = normals[:, 2] > _GRAZING * np.linalg.norm(normals, axis=1)
    # The sides of the nose and the lips are steep too, but dropping them would leave holes.
    inner = within_hull(pixels, pixels[model.landmarks[17:]])
    outline = np.vstack([landmarks, landmarks[[0, 16]] + landmarks[27] - landmarks[8]])  # up to above the forehead
    shown = within_hull(pixels, outline) & ((uv >= 0) & (uv <= 1)).all(1)
    triangles = model.triangles[(facing | inner[model.triangles].any(1)) & shown[model.triangles].all(1)]
    texture = TextureMap(resize(image, _TEXELS_PER_MM / np.exp(camera[3]))[0], np.ones(len(triangles), bool))
    points = vertices - vertices[model.landmarks[30]]
    return Mesh(points, np.zeros(points.shape, np.uint8), triangles, uv[triangles], [texture])
