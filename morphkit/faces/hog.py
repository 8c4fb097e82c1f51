"""dlib's finder: a HOG face detector, and the predictors of 5 and 68 landmarks."""

from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from morphkit.assets import Requirement, dlib_model, downloads_root
from morphkit.errors import SampleError
from morphkit.faces.found import (
    RIVAL_SHARE,
    Face,
    Points,
    Pyramid,
    centre_of,
    resize,
    roll_between,
    roll_of,
    square,
    transform_points,
    turned_size,
    whole_view,
    width_of,
)
from morphkit.files import staged_file
from morphkit.images import Image

# HOG sees faces from about 70 px wide. Most portraits are found at the first size, for a ninth of the work.
_SEARCH_SIDES_PX = (200, 400, 800, 1600)
_MAX_SEARCH_PIXELS = 4_000_000
_RIVAL_SEARCH_FACE_PX = 140
_LANDMARK_FACE_PX = 600
# Confidences. Upright faces reach 1 to 3, and an upside-down face can pass for an upright one with 0.8.
_LIKELY, _SURE = 0.3, 1.0
_CLEAR_LEAD = 0.3  # of one roll over another
# Degrees. HOG's five filters, of which the last two are tilted, together see about 35 each way.
_ROLLS = (90, -90, 180, 45, -45, 135, -135)
_FILTER_ROLLS = (0, 0, 0, -27, 27)
_STEEP = 25  # beyond this, landmarks are placed on the face turned upright
_ROLLED_SIDE_PX = 800  # the largest search that is repeated at each roll
_CLOSE_UP_FACE_PX, _CLOSE_UP_PX = 100, 200


class _Hit(NamedTuple):
    face: Face
    confidence: float
    tilt: float  # the roll of the filter that found it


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


def requirements() -> list[Requirement]:
    source = "the package face_recognition_models"
    terms = {5: "public domain", 68: "no commercial use, by the terms of its training set, iBUG 300-W"}
    return [
        Requirement(
            f"dlib's {count} landmarks",
            dlib_model(f"shape_predictor_{count}_face_landmarks").is_file(),
            source,
            text,
            commercial=count == 5,
        )
        for count, text in terms.items()
    ]


def _detect(grey: Image) -> list[_Hit]:
    """The faces, widest first."""
    hits = [
        _Hit(Face(np.array([box.left(), box.top(), box.right(), box.bottom()], float)), confidence, _FILTER_ROLLS[at])
        for box, confidence, at in zip(*_detector().run(grey, 0, 0.0), strict=True)
    ]
    return sorted(hits, key=lambda hit: -width_of(hit.face.box))


def _in_photo(hit: _Hit, matrix: np.ndarray, roll: float) -> _Hit:
    """A hit in a view, given the matrix from the view to the photo."""
    centre, width = transform_points(matrix, centre_of(hit.face.box)), width_of(hit.face.box) * np.hypot(*matrix[0, :2])
    return hit._replace(face=Face(square(centre, width), roll))


def _search(grey: Image, scale: float, *, padded: bool, rolls: tuple[float, ...] = (0,)) -> list[_Hit]:
    """The faces at each roll, widest first. Padding finds a face that fills the frame."""
    pixels = max(turned_size(grey.shape[1::-1], roll).prod() for roll in rolls)  # a strip grows when it is turned
    small, scales = resize(grey, min(scale, (_MAX_SEARCH_PIXELS / pixels) ** 0.5))
    pad = min(min(small.shape) // 4, 60) if padded else 0
    small = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    hits = []
    for roll in rolls:
        if roll:
            view, matrix = whole_view(small, roll)
            hits += [_in_photo(hit, matrix, roll) for hit in _detect(view)]
        else:
            hits += _detect(small)
    return [
        hit._replace(face=Face((hit.face.box - pad + 0.5) / np.tile(scales, 2) - 0.5, hit.face.roll)) for hit in hits
    ]


def _eye_line(image: Image, face: Face) -> float:
    corners = place_landmarks(image, face, 5)
    return roll_of(corners[:2].mean(0) - corners[2:4].mean(0))


def _levelled(image: Image, grey: Image, hit: _Hit) -> _Hit | None:
    """The hit, found again with its eyes level; None if it is then no face."""
    photo, roll = Pyramid(grey), hit.face.roll + hit.tilt
    for _ in range(3):
        box = hit.face.box
        view, matrix = photo.view(centre_of(box), roll, _CLOSE_UP_FACE_PX / width_of(box), (_CLOSE_UP_PX,) * 2)
        if not (hits := _detect(view)):
            return None
        hit = _in_photo(max(hits, key=lambda each: each.confidence), matrix, roll)
        roll = _eye_line(image, hit.face)
    return hit if roll_between(roll, hit.face.roll) < _STEEP / 2 else None


def _is_apart(one: Face, other: Face) -> bool:
    return bool(np.abs(one.box - other.box).reshape(2, 2).mean(axis=0).max() > width_of(other.box) / 2)


def _choose(image: Image, grey: Image, upright: _Hit | None, turned: list[_Hit]) -> Face | None:
    """The upright face, unless a turned one is clearly better; None if no face is likely."""
    to_beat = upright.confidence + _CLEAR_LEAD if upright else _LIKELY
    levelled = (_levelled(image, grey, hit) for hit in turned)
    # A head that is only a little tilted is the upright search's to find.
    found = [hit for hit in levelled if hit and hit.confidence >= to_beat and roll_between(hit.face.roll, 0) > _STEEP]
    if not found:
        return upright.face if upright and upright.confidence >= _LIKELY else None
    best = max(found, key=lambda hit: hit.confidence)
    opposed = [
        hit.confidence
        for hit in found
        if roll_between(hit.face.roll, best.face.roll) > 2 * _STEEP and not _is_apart(hit.face, best.face)
    ]
    if max(opposed, default=-np.inf) > best.confidence - _CLEAR_LEAD:
        raise SampleError("a doubtful face: cannot tell which way up it is")
    sure = [hit for hit in found if hit.confidence >= _SURE]
    if not sure:
        if upright:
            raise SampleError("a doubtful face: cannot tell which way up it is")
        return None
    widest = max(sure, key=lambda hit: width_of(hit.face.box))
    return (widest if _is_apart(widest.face, best.face) else best).face


def _largest(image: Image, grey: Image) -> Face:
    short = min(grey.shape)
    attempts = [(_SEARCH_SIDES_PX[0], False)] + [
        (side, True) for side in _SEARCH_SIDES_PX if side <= max(2 * short, 400)
    ]
    faint = []
    for side, padded in attempts:
        hits = _search(grey, side / short, padded=padded)
        faint += hits[:1]
        upright = next((hit for hit in hits if hit.confidence >= _LIKELY), hits[0] if hits else None)
        level = _levelled(image, grey, upright) if upright and upright.tilt else None
        if level and roll_between(level.face.roll, 0) > _STEEP and level.confidence >= _SURE:
            return level.face
        if upright and upright.confidence >= _SURE:
            return upright.face
        if not padded and not (upright and upright.confidence >= _LIKELY):
            continue  # the next search is of the same size, and spares the other rolls if it is sure
        turned = (
            _search(grey, min(side, _ROLLED_SIDE_PX) / short, padded=True, rolls=_ROLLS)
            if upright or side <= _ROLLED_SIDE_PX
            else []
        )
        if face := _choose(image, grey, upright, turned):
            return face
    if not faint:
        raise SampleError("no face found")
    return faint[0].face


def find_face(image: Image, *, alone: bool) -> Face:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    face = _largest(image, grey)
    if alone:
        width = width_of(face.box)
        hits = _search(grey, _RIVAL_SEARCH_FACE_PX / width, padded=True, rolls=(face.roll,))
        rivals = [
            hit
            for hit in hits
            if _is_apart(hit.face, face) and width_of(hit.face.box) >= RIVAL_SHARE * width and hit.confidence >= _LIKELY
        ]
        if rivals:
            raise SampleError(f"{1 + len(rivals)} faces of comparable size")
    return face


def place_landmarks(image: Image, face: Face, count: Literal[5, 68]) -> Points:
    """Landmarks in dlib's order. The predictor reads single pixels, so a very large face is reduced first."""
    import dlib

    box, scales = face.box, np.ones(2)
    if face.roll:
        width = min(width_of(box), _LANDMARK_FACE_PX)
        side = round(2 * width)
        view, matrix = Pyramid(image).view(centre_of(box), face.roll, width / width_of(box), (side, side))
        return transform_points(matrix, place_landmarks(view, Face(square(np.full(2, (side - 1) / 2), width)), count))
    if width_of(box) > 1.5 * _LANDMARK_FACE_PX:
        image, scales = resize(image, _LANDMARK_FACE_PX / width_of(box))
    corners = np.rint((box + 0.5) * np.tile(scales, 2) - 0.5).astype(int).tolist()
    shape = _predictor(count)(np.ascontiguousarray(image), dlib.rectangle(*corners))
    return (np.array([(point.x, point.y) for point in shape.parts()]) + 0.5) / scales - 0.5
