"""Linear head models, in millimetres, with +y up and +z out of the face."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from morphkit.clouds import Mesh


def within_hull(points: NDArray[Any], outline: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of N x 2 points lie in the convex hull of others."""
    sides = ConvexHull(outline).equations
    return (points @ sides[:, :2].T + sides[:, 2] < 0).all(1)


@dataclass(frozen=True, eq=False)
class HeadModel:
    mean: NDArray[np.float64]  # V x 3
    triangles: NDArray[Any]  # T x 3; round the outline, anticlockwise from outside
    identity: NDArray[np.float64]  # I x V x 3; coefficients are standard normal
    expression: NDArray[np.float64]  # 2 x V x 3: a smile and an open jaw; coefficients are from 0 to 1
    landmarks: NDArray[Any]  # the vertices of dlib's 68

    def shape(self, identity: NDArray[Any], expression: NDArray[Any]) -> NDArray[np.float64]:
        return self.mean + np.tensordot(identity, self.identity, 1) + np.tensordot(expression, self.expression, 1)

    def mesh(self, identity: NDArray[Any], expression: NDArray[Any]) -> Mesh:
        """The head as a mesh, in plain grey."""
        return Mesh(self.shape(identity, expression), np.full(self.mean.shape, 128, np.uint8), self.triangles)
