"""A face that a finder has found, and the views of a photo in which finders look for one."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.images import Image
from morphkit.resizing import resized

Points = NDArray[np.float64]
"""N x 2, as x and y; a pixel's centre has whole coordinates."""

Box = NDArray[np.float64]
"""Left, top, right and bottom."""

RIVAL_SHARE = 0.6  # a second face at least this share of the largest's width is comparable to it


@dataclass(frozen=True)
class Face:
    """Where a face is. dlib's finder gives a box, whose landmarks are placed on demand; the mesh gives them at once."""

    box: Box  # as if the head were upright
    roll: float = 0  # degrees clockwise by which the box is turned about its centre
    landmarks: Points | None = None

    def shifted(self, pixels: float) -> "Face":
        """The face in the photo with a border of this width added."""
        return Face(self.box + pixels, self.roll, None if self.landmarks is None else self.landmarks + pixels)

    def to_array(self) -> NDArray[np.float64]:
        return np.concatenate([self.box, [self.roll], [] if self.landmarks is None else self.landmarks.ravel()])

    @classmethod
    def from_array(cls, array: NDArray[np.float64]) -> Self:
        return cls(array[:4], float(array[4]), array[5:].reshape(-1, 2) if len(array) > 5 else None)


def width_of(boxes: Box) -> Any:
    return boxes[..., 2] - boxes[..., 0]


def centre_of(boxes: Box) -> Points:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def square(centre: Points, width: float) -> Box:
    return np.concatenate([centre - width / 2, centre + width / 2])


def roll_of(across: Points) -> float:
    """The roll in degrees, given the way from the image-left eye of the upright face to the other."""
    return float(np.degrees(np.arctan2(across[1], across[0])))


def roll_between(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)


def transform_points(matrix: NDArray[Any], points: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


def resize(image: NDArray[Any], scale: float) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The scaled image, and the exact scale along x and y."""
    size = np.array(image.shape[1::-1])
    scaled = np.maximum(np.rint(size * scale), 1).astype(int)
    return resized(image, tuple(scaled.tolist())), scaled / size


def upright_view(
    image: Image, centre: Points, roll: float, scale: float, size: tuple[int, int]
) -> tuple[Image, NDArray[np.float64]]:
    """The photo around `centre`, with `roll` undone; and the 2 x 3 matrix from that view back to the photo.

    The photo's edges are repeated. It is not smoothed, so `scale` should be at least a half.
    """
    matrix = cv2.getRotationMatrix2D((0, 0), -roll, 1 / scale)
    matrix[:, 2] = centre - matrix[:, :2] @ (np.subtract(size, 1) / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), matrix


def turned_size(size: ArrayLike, roll: float) -> NDArray[np.float64]:
    """The width and height that hold a photo of this size when it is turned."""
    return np.abs(cv2.getRotationMatrix2D((0, 0), roll, 1)[:, :2]) @ size


def whole_view(image: Image, roll: float) -> tuple[Image, NDArray[np.float64]]:
    """As `upright_view`, of the whole photo at its own scale."""
    size = np.array(image.shape[1::-1])
    return upright_view(image, (size - 1) / 2, roll, 1, tuple(np.rint(turned_size(size, roll)).astype(int).tolist()))


class Pyramid:
    """A photo, and its halvings as they are needed. A view of any scale then costs little, and does not alias."""

    def __init__(self, image: Image) -> None:
        self._levels = [image]

    def view(
        self, centre: Points, roll: float, scale: float, size: tuple[int, int]
    ) -> tuple[Image, NDArray[np.float64]]:
        """As `upright_view`."""
        level = int(np.clip(np.log2(0.9 / scale), 0, np.log2(min(self._levels[0].shape[:2]))))
        while len(self._levels) <= level:
            last = self._levels[-1]
            even = last[: len(last) // 2 * 2, : last.shape[1] // 2 * 2]
            self._levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        step = 2**level
        view, matrix = upright_view(self._levels[level], (centre + 0.5) / step - 0.5, roll, scale * step, size)
        matrix *= step
        matrix[:, 2] += (step - 1) / 2
        return view, matrix
