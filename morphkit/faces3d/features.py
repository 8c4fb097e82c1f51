"""A face's front view, and where its eyes, brows, nose and lips lie in it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.ndimage import map_coordinates

from morphkit.clouds import Array, Cloud
from morphkit.errors import SampleError
from morphkit.faces.detect import Finder, Points, locate
from morphkit.faces3d.render import VIEW_MM, View, render

FRONT_PX = 512
PIXEL_MM = VIEW_MM / FRONT_PX
_MIDDLE_PX = (FRONT_PX - 1) / 2


def to_pixels(points: Array) -> Points:
    """Where N x 3 points fall in a front view."""
    return points[:, :2] * (1, -1) / PIXEL_MM + _MIDDLE_PX


@dataclass(frozen=True)
class Front:
    view: View
    finder: Finder

    @cached_property
    def landmarks(self) -> Points | None:
        """The 68 points in dlib's order, or None if the finder sees no face."""
        try:
            return locate(self.view.colour, self.finder, alone=False)
        except SampleError:
            return None

    def on_skin(self, pixels: Points) -> Array:
        """The N x 3 points that these pixels show; their depth is NaN off the face."""
        depth = map_coordinates(self.view.depth, pixels.T[::-1], order=1, cval=np.nan)
        return np.column_stack([(pixels - _MIDDLE_PX) * (1, -1) * PIXEL_MM, depth])


@lru_cache(maxsize=64)
def front_of(cloud: Cloud, finder: Finder) -> Front:
    """A prepared face's front. A study morphs each face many times."""
    return Front(render(cloud, side=FRONT_PX), finder)
