"""Setting a tightly cropped face into a whole portrait, so that its framing does not give it away."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.faces.detect import Points
from morphkit.faces.portrait import Portrait, reduce_for_warp
from morphkit.images import Image

_FEATHER = 0.04  # of the portrait's side


def _depth(mask: NDArray[Any], feather: float) -> NDArray[np.float32]:
    """A weight that is 0 outside the mask and rises to 1 at `feather` pixels inside.

    The portrait's edge is no border.
    """
    return np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 5) / np.float32(feather), 1)


def inset(crop: Image, matrix: NDArray[Any], landmarks: Points, host: Portrait) -> Image:
    """The crop where the 2 x 3 `matrix` puts it, and the host's hair, shoulders and background where it ends.

    `landmarks` are the crop's face in the portrait. No pixel of the host's face is used, since it would raise
    the scores against that contributor.
    """
    size = host.image.shape[1::-1]
    crop, matrix = reduce_for_warp(crop, matrix)
    placed = cv2.warpAffine(crop, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpAffine(np.ones(crop.shape[:2], np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    if covered.all():
        return placed
    faces = cv2.convexHull(np.rint(np.concatenate([landmarks, host.landmarks])).astype(np.int32))
    beyond_faces = cv2.fillConvexPoly(np.ones_like(covered), faces, 0)
    weight = np.maximum(_depth(covered, _FEATHER * size[0]), 1 - _depth(beyond_faces, _FEATHER * size[0] / 2))
    seam = (weight < 1) & (covered > 0)
    shift = np.median(placed[seam].astype(np.int16) - host.image[seam], axis=0) if seam.any() else np.zeros(3)
    return cv2.blendLinear(placed, cv2.add(host.image, tuple(np.rint(shift).tolist())), weight, 1 - weight)
