"""The crops that recognisers take."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.faces.detect import Box, Points, find_landmarks
from morphkit.images import Image

# Image-left eye, other eye, nose tip and the mouth's corners in a 112 px crop.
ARCFACE_POINTS = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)


def fit_similarity(source: Points, target: Points) -> NDArray[np.float64]:
    """The 2 x 3 rotation, scale and shift that takes `source` closest to `target` by least squares."""
    from_, to = source @ [1, 1j], target @ [1, 1j]
    centred = from_ - from_.mean()
    factor = np.vdot(centred, to) / np.vdot(centred, centred)
    shift = to.mean() - factor * from_.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def transform_points(matrix: NDArray[Any], points: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


def five_points(landmarks: Points) -> Points:
    """The points of `ARCFACE_POINTS`, from dlib's 68."""
    return np.array([landmarks[36:42].mean(0), landmarks[42:48].mean(0), *landmarks[[30, 48, 54]]])


def dlib_chip(image: Image, box: Box) -> Image:
    """dlib's 150 px face chip, from its five landmarks."""
    import dlib

    points = [dlib.point(x, y) for x, y in np.rint(find_landmarks(image, box, 5)).astype(int).tolist()]
    shape = dlib.full_object_detection(dlib.rectangle(*np.rint(box).astype(int).tolist()), points)
    return dlib.get_face_chip(np.ascontiguousarray(image), shape, size=150, padding=0.25)


def arcface_crop(image: Image, box: Box) -> Image:
    """The 112 px crop of ArcFace and its kin: bilinear, without anti-aliasing, on black."""
    matrix = fit_similarity(five_points(find_landmarks(image, box)), ARCFACE_POINTS)
    return cv2.warpAffine(image, matrix, (112, 112), flags=cv2.INTER_LINEAR)


ALIGNMENTS: dict[str, Callable[[Image, Box], Image]] = {"dlib": dlib_chip, "arcface": arcface_crop}
_MARGIN = 0.5  # of the face's width


def crop_face(image: Image, box: Box, alignment: str, *, extend: bool = False) -> Image:
    """The crop that a recogniser takes of the face in `box`.

    A tight photo leaves black in the crop, which recognisers take for part of the face. `extend` repeats its edges.
    """
    margin = round(_MARGIN * (box[2] - box[0]))
    if extend and (box[:2].min() < margin or (box[2:] + margin > image.shape[1::-1]).any()):
        image, box = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REPLICATE), box + margin
    return ALIGNMENTS[alignment](image, box)
