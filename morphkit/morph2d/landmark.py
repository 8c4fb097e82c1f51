"""The landmark morph (Ferrara, Franco and Maltoni, "The magic passport", 2014): warp both faces, then blend."""

from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from morphkit.errors import MorphkitError
from morphkit.faces.detect import Points
from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.settings import Settings

Splice = Literal["a", "b"] | None
_FEATHER = 0.04  # of the face's width
_BAND_PIXELS = 400_000  # morphed at once, so that their maps stay in the processor's cache


def check_pair(a: Image, b: Image, points_a: Points, points_b: Points) -> None:
    if a.shape != b.shape or a.shape[2:] != (3,) or not a.dtype == b.dtype == np.uint8 or min(a.shape[:2]) < 2:
        raise MorphkitError(f"need two H x W x 3 uint8 images of one size, not {a.shape} and {b.shape}")
    if points_a.shape != points_b.shape or points_a.shape[1:] != (2,) or not len(points_a):
        raise MorphkitError(f"need two N x 2 sets of landmarks, not {points_a.shape} and {points_b.shape}")
    if not np.abs([points_a, points_b]).max() < 100 * max(a.shape):
        raise MorphkitError("landmarks must be finite, and in pixels")


def _splice(face: Image, surroundings: Image, landmarks: Points) -> Image:
    """Set the face inside its landmarks' hull into the surroundings, in their colour and feathered inwards."""
    mask = np.zeros(face.shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(np.rint(landmarks).astype(np.int32)), 1)
    left, top, width, height = cv2.boundingRect(mask)
    box = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]  # with the chamfer's reach
    face, mask, around = face[box], mask[box], surroundings[box]
    shift = np.subtract(cv2.mean(around, mask), cv2.mean(face, mask))
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5) / max(_FEATHER * np.ptp(landmarks[:, 0]), 1)
    weight = np.minimum(depth, 1).astype(np.float32)
    around[:] = cv2.blendLinear(cv2.add(face, tuple(np.rint(shift).tolist())), around, weight, 1 - weight)
    return surroundings


def morph_images(
    a: Image,
    b: Image,
    landmarks_a: ArrayLike,
    landmarks_b: ArrayLike,
    *,
    alpha: float = 0.5,
    shape: float | None = None,
    texture: float | None = None,
    splice: Splice = None,
) -> Image:
    """Morph two uint8 RGB images of one size, given N x 2 corresponding points (x, y) in each.

    `alpha` is b's share: 0 gives a, 1 gives b. `shape` and `texture` set it apart for geometry and colour.
    `splice` keeps the hair, ears and background of one contributor, warped to fit the morphed face.
    """
    from morphkit.faces.warp import TriangleWarp

    points_a, points_b = np.asarray(landmarks_a, float), np.asarray(landmarks_b, float)
    shape, texture = alpha if shape is None else shape, alpha if texture is None else texture
    check_pair(a, b, points_a, points_b)
    if not all(0 <= factor <= 1 for factor in (shape, texture)):
        raise MorphkitError("alpha, shape and texture must be between 0 and 1")
    if splice not in ("a", "b", None):
        raise MorphkitError(f"splice must be 'a', 'b' or None, not {splice!r}")
    target = points_a + shape * (points_b - points_a)
    warp, step = TriangleWarp(a.shape, target, [points_a, points_b]), max(_BAND_PIXELS // a.shape[1], 1)
    # OpenCV resamples four channels twice as fast as three.
    rgba = np.empty((2, *a.shape[:2], 4), np.uint8)
    images = [cv2.cvtColor(image, cv2.COLOR_RGB2RGBA, out) for image, out in zip((a, b), rgba, strict=True)]
    morph, surroundings = np.empty(a.shape, np.uint8), np.empty(a.shape, np.uint8)

    def blend(top: int) -> None:
        rows = np.s_[top : top + step]
        from_a, from_b = warp.band(images, rows)
        if splice:
            cv2.cvtColor(from_a if splice == "a" else from_b, cv2.COLOR_RGBA2RGB, surroundings[rows])
        cv2.cvtColor(cv2.addWeighted(from_a, 1 - texture, from_b, texture, 0, from_a), cv2.COLOR_RGBA2RGB, morph[rows])

    tops = range(0, len(a), step)
    with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
        list((pool.map if len(tops) > 1 else map)(blend, tops))
    return _splice(morph, surroundings, target) if splice else morph


class LandmarkMorpher(Settings):
    alpha: float = Field(0.5, ge=0, le=1)
    shape: float | None = Field(None, ge=0, le=1)
    texture: float | None = Field(None, ge=0, le=1)
    splice: Splice = None

    def morph(self, a: Portrait, b: Portrait) -> Image:
        return morph_images(a.image, b.image, a.landmarks, b.landmarks, **self.model_dump())
