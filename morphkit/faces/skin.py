"""Where a portrait shows its face, and where hair covers it, from colour and dlib's 68 landmarks alone."""

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.faces.detect import Points
from morphkit.images import Image

Mask = NDArray[np.uint8]
"""H x W, of 0 and 1."""

BROWS, EYES = (np.s_[17:22], np.s_[22:27]), (np.s_[36:42], np.s_[42:48])
NOSE, LIPS = np.s_[27:36], np.s_[48:60]

_FOREHEAD = 0.76  # its height over the temples, as a share of the way from them to the chin
_ARC = np.linspace(0, np.pi, 11)[1:-1]
# How far skin strays from the cheeks' colour, in natural logarithms.
_DARKER, _LIGHTER, _TINT, _YELLOWER = 0.4, 0.9, 0.2, 0.14
_SHADE = 0.6  # how much darker still it may be at the sides of the face
_STRANDS = 0.09  # the contrast between neighbouring pixels, above which they are hair
_BROW_REACH = 0.075  # of the face's width


def polygon(shape: tuple[int, ...], *outlines: Points, grown: float = 0) -> Mask:
    """The inside of each outline's convex hull, and `grown` pixels around it."""
    mask = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        hull = cv2.convexHull(np.rint(outline).astype(np.int32))
        cv2.fillConvexPoly(mask, hull, 1)
        cv2.polylines(mask, [hull], True, 1, max(round(2 * grown), 1))
    return mask


def face_outline(landmarks: Points) -> Points:
    """The jaw line, closed by an arc over the forehead."""
    centre, across = (landmarks[0] + landmarks[16]) / 2, (landmarks[16] - landmarks[0]) / 2
    up = _FOREHEAD * (centre - landmarks[8])
    return np.concatenate([landmarks[:27], centre + np.outer(np.cos(_ARC), across) + np.outer(np.sin(_ARC), up)])


def _unlike_cheeks(image: Image, landmarks: Points) -> Mask:
    colour = cv2.log(image[..., :3].astype(np.float32) + 8)
    red, green, blue = cv2.split(colour)
    cheeks = np.array([(landmarks[2] + landmarks[31]) / 2, landmarks[29], (landmarks[14] + landmarks[35]) / 2])
    sample = polygon(image.shape, cheeks, grown=np.ptp(landmarks[:, 0]) / 25).view(bool)
    if not sample.any():
        return np.zeros(image.shape[:2], np.uint8)
    axes = (green, red - (green + blue) / 2, 2 * green - red - blue)
    light, tint, yellow = (each - np.median(each[sample]) for each in axes)
    strands = cv2.blur(np.abs(green - cv2.blur(green, (3, 3))), (3, 3))
    sideways = (np.arange(image.shape[1]) - landmarks[27, 0]) / max(np.ptp(landmarks[:, 0]) / 2, 1)
    darkest = -_DARKER - _SHADE * np.minimum(sideways**2, 1)
    fair = (yellow > _YELLOWER) & (light < 0)  # fair hair can be nearly as light as the skin
    return ((light < darkest) | (light > _LIGHTER) | (np.abs(tint) > _TINT) | fair | (strands > _STRANDS)).view(
        np.uint8
    )


def hair(image: Image, landmarks: Points) -> Mask:
    """What reaches into the upper face from outside and is not skin. The face should be about 70 px wide."""
    width = float(np.ptp(landmarks[:, 0]))
    unlike = _unlike_cheeks(image, landmarks)
    # A brow looks like hair. It counts as covered only if the forehead just above it is.
    reach = _BROW_REACH * width
    brows = polygon(image.shape, *(landmarks[brow] for brow in BROWS), grown=reach * 0.8)
    rows = np.arange(len(image), dtype=np.int32)[:, None]
    above = np.maximum.accumulate(np.where(brows, 0, rows), axis=0)
    unlike = np.take_along_axis(unlike, above, axis=0)
    eyes_to_chin = np.concatenate(
        [landmarks[36:48], landmarks[4:13], landmarks[[17, 26]] / 2 + landmarks[[36, 45]] / 2]
    )
    unlike[polygon(image.shape, eyes_to_chin, grown=reach / 2).view(bool)] = 0
    unlike[max(round(landmarks[33, 1]), 0) :] = 0  # a beard belongs to the face
    outside = 1 - polygon(image.shape, face_outline(landmarks))
    _, parts = cv2.connectedComponents(unlike | outside, connectivity=4)
    found = np.isin(parts, np.unique(parts[outside.view(bool)])).view(np.uint8) & unlike
    forehead = found[: max(round(landmarks[17:27, 1].min()), 0)][::-1]
    forehead[:] = np.maximum.accumulate(forehead, axis=0)  # hair hangs down, so all above a strand is hair too
    return found
