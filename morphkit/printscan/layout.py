"""Where things lie on a sheet. Printed paper outlives code: a change here needs a new manifest format.

Lengths are in pixels at 300 ppi, from the top left corner of the grid of photos and gutters.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

PPI = 300
PAGES = {"letter": (8.5, 11.0), "a4": (210 / 25.4, 297 / 25.4)}  # inches
GUTTER = 104
MARKER = 72
CODE_MODULES = 21  # a version 1 QR code
SQUARE_SIDE, SQUARE_TILT = 84, np.radians(6)  # the tilt samples each edge at every phase
_CODE, _DASH, _PATCH, _CLEARANCE = 147, 16, 66, 26

GREYS = 16
PATCHES = np.array(
    [
        *[(level,) * 3 for level in range(0, 256, 17)],
        *[(245, 215, 195), (225, 180, 150), (200, 150, 120), (170, 120, 85), (125, 85, 60), (80, 55, 40)],  # skin
        *[(180, 60, 60), (70, 150, 75), (60, 70, 155), (60, 150, 175), (180, 85, 150), (230, 200, 60)],
        *[(190, 115, 115), (100, 125, 160), (95, 110, 70), (215, 130, 55)],
    ],
    np.uint8,
)


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def inset(self, by: float) -> "Box":
        return Box(self.x + by, self.y + by, self.width - 2 * by, self.height - 2 * by)

    def pixels(self, step: int = 1) -> tuple[slice, slice]:
        """Its rows and columns in a picture of the sheet whose pixels are `step` wide."""
        left, top, right, bottom = (round(at / step) for at in (*self[:2], self.x + self.width, self.y + self.height))
        return slice(top, bottom), slice(left, right)


@cache
def marker_bits(marker: int) -> NDArray[np.bool_]:
    """An AprilTag 36h11 with its black border: 8 x 8, true where white."""
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11).generateImageMarker(marker, 8) > 0


def black_cells(white: NDArray[np.bool_], box: Box) -> list[Box]:
    side = box.width / len(white)
    return [Box(box.x + column * side, box.y + row * side, side, side) for row, column in np.argwhere(~white).tolist()]


@dataclass(frozen=True)
class Layout:
    """Where everything lies on a sheet.

    One grid serves Letter and A4. Its markers are its own, so a scan tells which layout it has.
    """

    photo: tuple[int, int]
    columns: int
    rows: int
    first_marker: int

    @property
    def size(self) -> tuple[int, int]:
        return self._corner(self.columns, self.rows)

    @property
    def slots(self) -> int:
        return self.columns * self.rows

    def _corner(self, column: int, row: int) -> tuple[int, int]:
        return GUTTER + column * (self.photo[0] + GUTTER), GUTTER + row * (self.photo[1] + GUTTER)

    def box(self, slot: int, size: tuple[int, int]) -> Box:
        """A photo of this width and height, whole and as large as its slot allows."""
        scale = min(room / side for room, side in zip(self.photo, size, strict=True))
        width, height = (max(round(side * scale), 1) for side in size)
        x, y = self._corner(slot % self.columns, slot // self.columns)
        return Box(x + (self.photo[0] - width) // 2, y + (self.photo[1] - height) // 2, width, height)

    def markers(self) -> dict[int, tuple[float, float]]:
        """The centre of each marker. They lie at the crossings of the gutters."""
        corners = [self._corner(column, row) for row in range(self.rows + 1) for column in range(self.columns + 1)]
        return {self.first_marker + at: (x - GUTTER / 2, y - GUTTER / 2) for at, (x, y) in enumerate(corners)}

    def ink(self) -> list[Box]:
        """The markers, and dashes along the gutters that show how evenly the paper was fed."""
        boxes = []
        for marker, (x, y) in self.markers().items():
            boxes += black_cells(marker_bits(marker), Box(x, y, 0, 0).inset(-MARKER / 2))
            across, down = (range(GUTTER - 2 * _DASH, side + 2 * _DASH, 2 * _DASH) for side in self.photo)
            if y + GUTTER < self.size[1]:
                boxes += [Box(x - 5, y + step, 10, _DASH) for step in down]
            if x + GUTTER < self.size[0] and GUTTER < y < self.size[1] - GUTTER:
                boxes += [Box(x + step, y - 5, _DASH, 10) for step in across]
        return boxes

    def _top_and_bottom(self, x: float, width: float, height: float) -> list[Box]:
        """A box above the first row of photos, and its twin half a turn away."""
        y = GUTTER - _CLEARANCE - height
        return [Box(x, y, width, height), Box(self.size[0] - x - width, self.size[1] - y - height, width, height)]

    def codes(self) -> list[Box]:
        return self._top_and_bottom(GUTTER + 20, _CODE, _CODE)

    def squares(self) -> list[Box]:
        """The white field around each tilted black square."""
        return self._top_and_bottom(GUTTER + 50 + _CODE, 148, 148)

    def patches(self) -> list[Box]:
        """A box for each of PATCHES: greys at the top, colours at the bottom."""
        count = self.photo[0] // _PATCH
        starts = [self._corner(1 + at // count, 0)[0] + at % count * _PATCH + 8 for at in range(GREYS)]
        return [self._top_and_bottom(x, _PATCH, _PATCH)[side] for side in (0, 1) for x in starts]


LAYOUTS = {"2x2in": Layout((600, 600), 3, 4, 0), "35x45mm": Layout((413, 531), 4, 4, 20)}
