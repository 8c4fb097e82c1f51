"""The crops that recognisers take."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.faces.detect import find_landmarks
from morphkit.faces.found import Face, Points, Pyramid, roll_of, transform_points, width_of
from morphkit.faces.hog import place_landmarks
from morphkit.images import Image

# Image-left eye, other eye, nose tip and the mouth's corners in a 112 px crop.
ARCFACE_POINTS = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
# The eyes' four corners and the nose's base among the 68 landmarks, and where dlib's chip has them, before padding.
_CHIP_LANDMARKS = [45, 42, 36, 39, 33]
_CHIP_POINTS = np.array([(0.8596, 0.2135), (0.6461, 0.2290), (0.1206, 0.2137), (0.3341, 0.2291), (0.4901, 0.6278)])
_CHIP_PX, _CHIP_PADDING = 150, 0.25


def fit_similarity(source: Points, target: Points) -> NDArray[np.float64]:
    """The 2 x 3 rotation, scale and shift that takes `source` closest to `target` by least squares."""
    from_, to = source @ [1, 1j], target @ [1, 1j]
    centred = from_ - from_.mean()
    factor = np.vdot(centred, to) / np.vdot(centred, centred)
    shift = to.mean() - factor * from_.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def five_points(landmarks: Points) -> Points:
    """The points of `ARCFACE_POINTS`, from dlib's 68."""
    return np.array([landmarks[36:42].mean(0), landmarks[42:48].mean(0), *landmarks[[30, 48, 54]]])


def chip_from_points(image: Image, points: Points) -> Image:
    """dlib's face chip without dlib, given the five points of its predictor."""
    matrix = fit_similarity((_CHIP_POINTS + _CHIP_PADDING) / (1 + 2 * _CHIP_PADDING) * _CHIP_PX, points)
    centre = transform_points(matrix, np.full(2, _CHIP_PX / 2))
    scale = 1 / np.hypot(*matrix[:, 0])
    return Pyramid(image).view(centre, roll_of(matrix[:, 0]), scale, (_CHIP_PX, _CHIP_PX))[0]


def dlib_chip(image: Image, face: Face) -> Image:
    """dlib's 150 px face chip, from its five landmarks or from the same five of the mesh's."""
    if face.landmarks is not None:
        return chip_from_points(image, face.landmarks[_CHIP_LANDMARKS])
    import dlib

    points = [dlib.point(x, y) for x, y in np.rint(place_landmarks(image, face, 5)).astype(int).tolist()]
    shape = dlib.full_object_detection(dlib.rectangle(*np.rint(face.box).astype(int).tolist()), points)
    return dlib.get_face_chip(np.ascontiguousarray(image), shape, size=_CHIP_PX, padding=_CHIP_PADDING)


def arcface_crop(image: Image, face: Face) -> Image:
    """The 112 px crop of ArcFace and its kin: bilinear, without anti-aliasing, on black."""
    matrix = fit_similarity(five_points(find_landmarks(image, face)), ARCFACE_POINTS)
    return cv2.warpAffine(image, matrix, (112, 112), flags=cv2.INTER_LINEAR)


ALIGNMENTS: dict[str, Callable[[Image, Face], Image]] = {"dlib": dlib_chip, "arcface": arcface_crop}
_MARGIN = 0.5  # of the face's width


def crop_face(image: Image, face: Face, alignment: str, *, extend: bool = False) -> Image:
    """The crop that a recogniser takes of a face.

    A tight photo leaves black in the crop, which recognisers take for part of the face. `extend` repeats its edges.
    """
    box, margin = face.box, round(_MARGIN * width_of(face.box))
    if extend and (box[:2].min() < margin or (box[2:] + margin > image.shape[1::-1]).any()):
        image, face = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REPLICATE), face.shifted(margin)
    return ALIGNMENTS[alignment](image, face)
