"""The finder that is free for any use: YuNet proposes faces, and MediaPipe's face mesh confirms and marks them."""

import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from morphkit.assets import Download, Requirement
from morphkit.errors import SampleError
from morphkit.faces.found import (
    RIVAL_SHARE,
    Face,
    Points,
    Pyramid,
    centre_of,
    roll_between,
    roll_of,
    square,
    transform_points,
    turned_size,
    width_of,
)
from morphkit.faces.mesh_points import landmarks_of
from morphkit.images import Image

_YUNET = Download(
    "ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_s_640_640.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
_MESH = Download(
    "google/mediapipe/63e679d99ca45b30514a9d84c9351a2d77bb9ba0/mediapipe/modules/face_landmark/face_landmark.tflite",
    "c603fa6149219a3e9487dc9abd7a0c24474c77263273d24868378cdf40aa26d1",
)

_SEARCH_SIDES_PX = (160, 400, 1000)  # YuNet sees faces from about 12 px wide
_MAX_SEARCH_PIXELS, _MAX_SEARCH_SIDE_PX = 2_000_000, 4000
_RIVAL_SEARCH_FACE_PX = 36
_ROLLS = (0, 90, -90, 180)
# YuNet's scores. It also fires on heads that lie sideways or upside down, but with a lower score.
_POSSIBLE, _LIKELY, _SURE = 0.5, 0.8, 0.9
_CLEAR_LEAD = 0.02  # of one way up over another
_CLOSE_UP_FACE_PX, _CLOSE_UP_PX = 64, 128
_MESH_PX, _MESH_MARGIN = 192, 1.5
_MESH_OUTPUTS = ("conv2d_21", "conv2d_31")  # the points, and the logit that there is a face
_EYE_CORNERS = (33, 263)
_MOST_PASSES = 4
_SETTLED_DEGREES, _SETTLED_SHARE = 5, 0.1  # how far a pass may move the crop, if it is to be the last
_LEVEL_DEGREES = 25


class _Hit(NamedTuple):
    face: Face
    score: float


def requirements() -> list[Requirement]:
    models = {"YuNet": _YUNET, "MediaPipe's face mesh": _MESH}
    return [model.requirement(what, "Apache-2.0", commercial=True) for what, model in models.items()]


def fetch() -> None:
    """Download both models, unless they are here."""
    _YUNET.fetch()
    _MESH.fetch()


@cache
def _networks(thread: int) -> tuple[Any, Any]:
    """YuNet and the mesh. OpenCV's networks keep their input, so each thread has its own."""
    yunet, mesh, logging = str(_YUNET.fetch()), str(_MESH.fetch()), cv2.utils.logging
    level = logging.getLogLevel()
    logging.setLogLevel(logging.LOG_LEVEL_ERROR)  # OpenCV 5 warns of a setting that its own FaceDetectorYN makes
    try:
        return cv2.FaceDetectorYN.create(yunet, "", (32, 32), _POSSIBLE), cv2.dnn.readNetFromTFLite(mesh)
    finally:
        logging.setLogLevel(level)


def _propose(photo: Pyramid, centre: Points, roll: float, scale: float, size: tuple[int, int]) -> list[_Hit]:
    """YuNet's faces in one view of the photo, largest first."""
    view, matrix = photo.view(centre, roll, scale, size)
    yunet = _networks(threading.get_ident())[0]
    yunet.setInputSize(size)
    _, rows = yunet.detect(cv2.cvtColor(view, cv2.COLOR_RGB2BGR))
    hits = []
    for row in () if rows is None else rows[rows[:, 2:4].min(1) >= 1].astype(float):
        box = square(transform_points(matrix, row[:2] + row[2:4] / 2), row[2:4].max() / scale)
        hits.append(_Hit(Face(box, roll + roll_of(row[6:8] - row[4:6])), row[-1]))
    return sorted(hits, key=lambda hit: -width_of(hit.face.box))


def _search(photo: Pyramid, size: Points, scale: float, roll: float) -> list[_Hit]:
    """YuNet's faces in the whole photo, which has this width and height."""
    turned = turned_size(size, roll)
    scale = min(scale, (_MAX_SEARCH_PIXELS / turned.prod()) ** 0.5, _MAX_SEARCH_SIDE_PX / turned.max())
    width, height = (32 * np.ceil(turned * scale / 32 - 1e-6)).astype(int).tolist()  # YuNet's coarsest stride
    hits = _propose(photo, (size - 1) / 2, roll, scale, (width, height))
    return [hit for hit in hits if (np.abs(centre_of(hit.face.box) - size / 2) < size / 2).all()]


def _marked(photo: Pyramid, face: Face) -> Face | None:
    """The face with its landmarks; None if the mesh sees no face there, or does not settle on one.

    Each pass crops the photo by the points of the pass before.
    """
    network = _networks(threading.get_ident())[1]
    for done in range(_MOST_PASSES):
        centre, width = centre_of(face.box), width_of(face.box)
        view, matrix = photo.view(centre, face.roll, _MESH_PX / (_MESH_MARGIN * width), (_MESH_PX, _MESH_PX))
        network.setInput(cv2.dnn.blobFromImage(view, 1 / 255))
        points, logit = network.forward(_MESH_OUTPUTS)
        points = points.reshape(-1, 3)[:, :2].astype(float) - 0.5
        if done and logit.item() < 0:
            return None
        low, high, in_photo = points.min(0), points.max(0), transform_points(matrix, points)
        box = square(transform_points(matrix, (low + high) / 2), (high - low).max() * np.hypot(*matrix[0, :2]))
        roll = roll_of(in_photo[_EYE_CORNERS[1]] - in_photo[_EYE_CORNERS[0]])
        settled = (
            roll_between(roll, face.roll) < _SETTLED_DEGREES and np.abs(box - face.box).max() < _SETTLED_SHARE * width
        )
        if done and settled:
            return Face(box, roll, landmarks_of(in_photo))
        face = Face(box, roll)
    return None


def _is_apart(one: Face, other: Face) -> bool:
    return bool(np.linalg.norm(centre_of(one.box) - centre_of(other.box)) > width_of(other.box) / 2)


def _score(photo: Pyramid, face: Face, roll: float) -> float:
    """YuNet's score for a close-up of the face, if that has this roll."""
    scale = _CLOSE_UP_FACE_PX / width_of(face.box)
    hits = _propose(photo, centre_of(face.box), roll, scale, (_CLOSE_UP_PX, _CLOSE_UP_PX))
    return max((hit.score for hit in hits if not _is_apart(hit.face, face)), default=0)


def _ways_up(photo: Pyramid, hits: list[_Hit]) -> Iterator[_Hit]:
    """Each different face that the mesh makes of these hits, with YuNet's score for it when it is turned upright."""
    seen: list[Face] = []
    for hit in hits:
        face = _marked(photo, hit.face)
        if not face or any(
            not _is_apart(face, other) and roll_between(face.roll, other.roll) < _LEVEL_DEGREES for other in seen
        ):
            continue
        seen.append(face)
        yield _Hit(face, _score(photo, face, face.roll))


def _confirmed(photo: Pyramid, hits: list[_Hit]) -> Face | None:
    """The largest face among the hits, the right way up; None if none is likely."""
    while hits:
        place = max(hits, key=lambda hit: width_of(hit.face.box)).face
        here = [hit for hit in hits if not _is_apart(hit.face, place)]
        ways = sorted(_ways_up(photo, here), key=lambda hit: -hit.score)
        if ways and ways[0].score >= _LIKELY:
            if len(ways) > 1 and ways[1].score > ways[0].score - _CLEAR_LEAD:
                raise SampleError("a doubtful face: cannot tell which way up it is")
            return ways[0].face
        hits = [hit for hit in hits if _is_apart(hit.face, place)]
    return None


def _largest(photo: Pyramid, size: Points) -> Face:
    for side in _SEARCH_SIDES_PX:
        if side > max(3 * size.min(), _SEARCH_SIDES_PX[0]):
            break
        hits = _search(photo, size, side / size.min(), 0)
        face = _marked(photo, hits[0].face) if hits and hits[0].score >= _SURE else None
        level = face and roll_between(face.roll, 0) < _LEVEL_DEGREES
        if face and level and _score(photo, face, face.roll + 180) < hits[0].score - _CLEAR_LEAD:
            return face
        hits += [hit for roll in _ROLLS[1:] for hit in _search(photo, size, side / size.min(), roll)]
        if face := _confirmed(photo, hits):
            return face
    raise SampleError("no face found")


def find_face(image: Image, *, alone: bool) -> Face:
    photo, size = Pyramid(image), np.array(image.shape[1::-1], float)
    face = _largest(photo, size)
    if alone:
        width, level = width_of(face.box), roll_between(face.roll, 0) < _LEVEL_DEGREES
        hits = _search(photo, size, _RIVAL_SEARCH_FACE_PX / width, 0 if level else face.roll)
        large = [hit for hit in hits if _is_apart(hit.face, face) and width_of(hit.face.box) >= RIVAL_SHARE * width]
        if rivals := [hit for hit in large if hit.score >= _LIKELY or _marked(photo, hit.face)]:
            raise SampleError(f"{1 + len(rivals)} faces of comparable size")
    return face
