"""Face demorphing (Ferrara, Franco and Maltoni, 2018): take the live photo out of the document's, and compare again.

Of a bona fide, the same person is left. Of a morph, the other contributor comes through.
"""

from typing import Any, ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.detection.differential import template_difference
from morphkit.faces.align import fit_similarity, transform_points
from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.settings import Settings


class Demorph(Settings):
    differential: ClassVar[bool] = True

    recognizer: str  # an entry of the study's `recognizers`
    factor: float = Field(0.3, gt=0, le=0.5)  # the live photo's supposed share in the document's

    def remainder(self, document: Portrait, live: Portrait) -> Image:
        """The face which, morphed with `factor` of the live one, gives the document's. It inverts a landmark morph."""
        from morphkit.faces.warp import TriangleWarp, resample

        size, share = document.image.shape[1::-1], self.factor
        matrix = fit_similarity(live.landmarks, document.landmarks)
        aligned = cv2.warpAffine(live.image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        points = transform_points(matrix, live.landmarks)
        target = (document.landmarks - share * points) / (1 - share)
        maps = TriangleWarp(document.image.shape, target, [document.landmarks, points]).maps()
        whole, part = resample(document.image, maps[0]), resample(aligned, maps[1])
        return np.asarray(cv2.addWeighted(whole, 1 / (1 - share), part, -share / (1 - share), 0))

    def compare(self, documents: NDArray[Any], lives: NDArray[Any], metric: str) -> NDArray[np.float64]:
        """One number each: the distance from the remainder's template to the live photo's."""
        return np.linalg.norm(template_difference(documents, lives, metric), axis=1, keepdims=True)
