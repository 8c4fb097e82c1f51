"""A classical baseline: histograms of uniform local binary patterns (Ahonen, Hadid and Pietikainen, 2006)."""

from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.faces.patterns import pattern_histograms
from morphkit.recognition import Comparator, check_crops
from morphkit.settings import Settings

_FACE = slice(15, 135)  # the chip without its background
_SIDE_PX = 60
_CELLS = 7


class Lbp(Settings):
    """The LBP recogniser.

    Templates are square roots of histograms, so their cosine is the Bhattacharyya coefficient.
    """

    alignment: ClassVar[str] = "dlib"
    metric: ClassVar[Comparator] = "cosine"
    baseline: ClassVar[bool] = True
    uses_torch: ClassVar[bool] = False

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        crops = check_crops(crops, 150)
        templates = np.empty((len(crops), _CELLS * _CELLS * 59), np.float32)
        for template, crop in zip(templates, crops, strict=True):
            grey = cv2.cvtColor(crop[_FACE, _FACE], cv2.COLOR_RGB2GRAY)
            grey = cv2.resize(grey, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)
            template[:] = np.sqrt(pattern_histograms(grey, radius=2, cells=_CELLS)).ravel() / _CELLS
        return templates
