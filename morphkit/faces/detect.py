"""Finding the face in a photo, and its landmarks, with dlib."""

from contextlib import suppress
from functools import cache
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.assets import dlib_model, downloads_root
from morphkit.errors import SampleError
from morphkit.files import staged_file
from morphkit.images import Image
from morphkit.resizing import resized

Points = NDArray[np.float64]
"""N x 2, as x and y; a pixel's centre has whole coordinates."""

Box = NDArray[np.float64]
"""Left, top, right and bottom."""

# HOG sees faces from about 70 px wide. Most portraits are found at the first size, for a ninth of the work.
_SEARCH_SIDES_PX = (200, 400, 800, 1600)
_MAX_SEARCH_PIXELS = 4_000_000
_RIVAL_SHARE = 0.6  # a second face at least this share of the largest's width is comparable to it
_RIVAL_SEARCH_FACE_PX = 140
_RIVAL_CONFIDENCE = 0.3
_LANDMARK_FACE_PX = 600


@cache
def _detector() -> Any:
    """dlib's face detector, read from a saved copy.

    dlib takes a third of a second to unpack its built-in detector, and a millisecond to read a saved one.
    """
    import dlib

    saved = downloads_root() / f"dlib-{dlib.__version__}-frontal-faces.svm"
    with suppress(RuntimeError):
        return dlib.fhog_object_detector(str(saved))
    detector = dlib.get_frontal_face_detector()
    with suppress(OSError, RuntimeError), staged_file(saved) as partial:  # the folder may be read-only
        detector.save(str(partial))
    return detector


@cache
def _predictor(count: int) -> Any:
    import dlib

    return dlib.shape_predictor(str(dlib_model(f"shape_predictor_{count}_face_landmarks")))


def resize(image: NDArray[Any], scale: float) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The scaled image, and the exact scale along x and y."""
    size = np.array(image.shape[1::-1])
    scaled = np.maximum(np.rint(size * scale), 1).astype(int)
    return resized(image, tuple(scaled.tolist())), scaled / size


def _search(grey: Image, scale: float, *, padded: bool) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Boxes and confidences, widest first. Padding finds a face that fills the frame."""
    small, scales = resize(grey, min(scale, (_MAX_SEARCH_PIXELS / grey.size) ** 0.5))
    pad = min(min(small.shape) // 4, 60) if padded else 0
    small = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    rectangles, confidences, _ = _detector().run(small, 0, 0.0)
    boxes = np.array([[r.left(), r.top(), r.right(), r.bottom()] for r in rectangles], float).reshape(-1, 4)
    order = np.argsort(boxes[:, 0] - boxes[:, 2], kind="stable")
    return (boxes[order] - pad + 0.5) / np.tile(scales, 2) - 0.5, np.array(confidences)[order]


def _width(boxes: NDArray[np.float64]) -> Any:
    return boxes[..., 2] - boxes[..., 0]


def find_face(image: Image, *, alone: bool = True) -> Box:
    """The largest face. With `alone`, a second one of comparable size is an error."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    first = _SEARCH_SIDES_PX[0]
    attempts = [(first, False)] + [(side, True) for side in _SEARCH_SIDES_PX if side <= max(2 * min(grey.shape), 400)]
    found = []
    for side, padded in attempts:
        boxes, confidences = _search(grey, side / min(grey.shape), padded=padded)
        found += list(boxes[:1])
        if (confidences >= _RIVAL_CONFIDENCE).any():
            box = boxes[confidences >= _RIVAL_CONFIDENCE][0]
            break
    else:
        if not found:
            raise SampleError("no face found")
        box = found[0]
    if alone:
        boxes, confidences = _search(grey, _RIVAL_SEARCH_FACE_PX / _width(box), padded=True)
        apart = np.abs(boxes - box).reshape(-1, 2, 2).mean(axis=1).max(axis=1) > _width(box) / 2
        rivals = apart & (_width(boxes) >= _RIVAL_SHARE * _width(box)) & (confidences >= _RIVAL_CONFIDENCE)
        if rivals.any():
            raise SampleError(f"{1 + rivals.sum()} faces of comparable size")
    return box


def find_landmarks(image: Image, box: Box, count: Literal[5, 68] = 68) -> Points:
    """Landmarks in dlib's order. The predictor reads single pixels, so a very large face is reduced first."""
    import dlib

    scales = np.ones(2)
    if _width(box) > 1.5 * _LANDMARK_FACE_PX:
        image, scales = resize(image, _LANDMARK_FACE_PX / _width(box))
    corners = np.rint((box + 0.5) * np.tile(scales, 2) - 0.5).astype(int).tolist()
    shape = _predictor(count)(np.ascontiguousarray(image), dlib.rectangle(*corners))
    return (np.array([(point.x, point.y) for point in shape.parts()]) + 0.5) / scales - 0.5
