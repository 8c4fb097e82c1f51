"""Passport-style portraits: eyes level and at a set height, on a square of a set size."""

from dataclasses import dataclass

import cv2
import numpy as np

from morphkit.faces.align import fit_similarity, five_points, transform_points
from morphkit.faces.detect import Finder, Points, locate, resize
from morphkit.images import Image

PORTRAIT_PX = 600
# Shares of the portrait's side. They put chin to crown at about two thirds of it.
_EYE_LINE = 0.44
_EYE_DISTANCE = 0.19
_EYES_TO_CHIN = 0.345


@dataclass(frozen=True)
class Portrait:
    image: Image
    landmarks: Points  # 68, in dlib's order


def _framing(landmarks: Points, size: int) -> np.ndarray:
    """The 2 x 3 matrix from the photo to its portrait.

    Scale follows the face's width and height alike, so that neither says much about the other.
    """
    eyes = five_points(landmarks)[:2]
    between, to_chin = np.linalg.norm(eyes[1] - eyes[0]), np.linalg.norm(landmarks[8] - eyes.mean(0))
    half = between * np.sqrt(_EYE_DISTANCE / between * _EYES_TO_CHIN / to_chin) / 2
    return fit_similarity(eyes, np.array([[0.5 - half, _EYE_LINE], [0.5 + half, _EYE_LINE]]) * size - 0.5)


def _background(image: Image) -> list[float]:
    """The median colour of the top corners, where a portrait shows the wall."""
    side = max(min(image.shape[:2]) // 12, 1)
    corners = np.concatenate([image[:side, :side], image[:side, -side:]])
    return np.rint(np.median(corners.reshape(-1, 3), axis=0)).tolist()


def reduce_for_warp(image: Image, matrix: np.ndarray) -> tuple[Image, np.ndarray]:
    """The image reduced by area, and the warp that is left to do. A warp that shrinks would alias."""
    if (scale := float(np.hypot(*matrix[0, :2]))) >= 1:
        return image, matrix
    reduced, scales = resize(image, scale)
    linear = matrix[:, :2] / scales
    return reduced, np.column_stack([linear, matrix[:, 2] + linear @ (0.5 - 0.5 * scales)])


def frame_portrait(image: Image, landmarks: Points, size: int = PORTRAIT_PX) -> Portrait:
    """Frame a face whose landmarks are known, with plain background where the photo ends."""
    framed = transform_points(matrix := _framing(landmarks, size), landmarks)
    image, matrix = reduce_for_warp(image, matrix)
    pixels = cv2.warpAffine(image, matrix, (size, size), flags=cv2.INTER_CUBIC, borderValue=_background(image))
    return Portrait(pixels, framed)


def make_portrait(image: Image, size: int = PORTRAIT_PX, landmarks: Finder = "dlib") -> Portrait:
    """The portrait of the one face in a photo. `landmarks` names the finder."""
    return frame_portrait(image, locate(image, landmarks), size)
