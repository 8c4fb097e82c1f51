"""Finding photos that are one shot, saved again at another quality, size or crop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.faces.align import five_points
from morphkit.faces.detect import Points
from morphkit.images import Image

_WHOLE_PX, _FACE_PX, _COARSE_PX, _MARGIN_PX = 32, 96, 16, 6
# Correlations of fine detail. Between different shots of one person in ORL and FRLL, whole photos reach 0.943.
# Faces reach 0.962 in FRLL, and 0.9969 in ORL, whose frames are moments apart.
_SAME_WHOLE = 0.985
_SAME_FACE = 0.9972  # alone, as after cropping
_SAME_FACE_IN_SAME_WHOLE = 0.97
_SAME_SMALL_FACE_IN_SAME_WHOLE = 0.88  # saving a small face again changes more of it
_SMALL_EYE_DISTANCE_PX = 45
_WORTH_ALIGNING = 0.9
_CANDIDATES = 5
_BLOCK = 512


@dataclass(frozen=True)
class Thumbnails:
    """What is compared of a photo, in grey."""

    whole: NDArray[np.uint8]
    face: NDArray[np.uint8]
    small: bool  # whether the face has few pixels


def _grey(image: Image, side: int) -> NDArray[np.uint8]:
    return cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (side, side), interpolation=cv2.INTER_AREA)


def thumbnails(photo: Image, landmarks: Points, portrait: Image) -> Thumbnails:
    """The thumbnails of a photo, given its landmarks and the portrait that was framed from it."""
    top, bottom, left, right = (round(share * len(portrait)) for share in (0.28, 0.76, 0.28, 0.72))
    eyes = five_points(landmarks)[:2]
    small = bool(np.linalg.norm(eyes[1] - eyes[0]) < _SMALL_EYE_DISTANCE_PX)
    return Thumbnails(_grey(photo, _WHOLE_PX), _grey(portrait[top:bottom, left:right], _FACE_PX), small)


def _face_detail(photo: Thumbnails) -> NDArray[np.float32]:
    face = photo.face.astype(np.float32)
    return cv2.GaussianBlur(face, (0, 0), 1) - cv2.GaussianBlur(face, (0, 0), 2)


def _unit_rows(images: list[NDArray[np.float32]]) -> NDArray[np.float32]:
    rows = np.reshape(images, (len(images), -1))
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def _nearest(rows: NDArray[np.float32], least: float) -> Iterator[tuple[int, int]]:
    """Each row with the few earlier ones that it correlates with best, and by at least `least`."""
    for start in range(0, len(rows), _BLOCK):
        for at, scores in enumerate(rows[start : start + _BLOCK] @ rows[: start + _BLOCK].T, start):
            close = np.flatnonzero(scores[:at] >= least)
            yield from ((int(other), at) for other in close[np.argsort(-scores[close], kind="stable")[:_CANDIDATES]])


def _aligned_correlation(a: Thumbnails, b: Thumbnails) -> float:
    inner = _face_detail(a)[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX].copy()
    start = np.array([[1, 0, _MARGIN_PX], [0, 1, _MARGIN_PX]], np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)
    try:
        return cv2.findTransformECC(inner, _face_detail(b), start, cv2.MOTION_AFFINE, stop, None, 1)[0]
    except cv2.error:  # too unlike to be aligned
        return 0


def find_copies(photos: Sequence[Thumbnails]) -> list[tuple[int, int]]:
    """The positions of each two photos that are the same shot, the earlier one first."""
    if not photos:
        return []
    wholes = [photo.whole.astype(np.float32) for photo in photos]
    alike = set(_nearest(_unit_rows([each - cv2.GaussianBlur(each, (0, 0), 1.5) for each in wholes]), _SAME_WHOLE))
    faces = [cv2.resize(_face_detail(each), (_COARSE_PX, _COARSE_PX), interpolation=cv2.INTER_AREA) for each in photos]
    copies = []
    for pair in sorted(alike.union(_nearest(_unit_rows(faces), _WORTH_ALIGNING))):
        a, b = (photos[at] for at in pair)
        in_same_whole = _SAME_SMALL_FACE_IN_SAME_WHOLE if a.small or b.small else _SAME_FACE_IN_SAME_WHOLE
        if _aligned_correlation(a, b) >= (in_same_whole if pair in alike else _SAME_FACE):
            copies.append(pair)
    return copies
