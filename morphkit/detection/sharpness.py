"""The control. A detector that does no better than it has shown only that morphs are blurred."""

from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.detection.framing import crop
from morphkit.settings import Settings


class Sharpness(Settings):
    control: ClassVar[bool] = True
    uses_torch: ClassVar[bool] = False
    in_workers: ClassVar[bool] = True

    def features(self, portraits: NDArray[np.uint8]) -> NDArray[np.float64]:
        """One number each: the logarithm of the variance of the face's Laplacian."""
        greys = (cv2.cvtColor(face, cv2.COLOR_RGB2GRAY) for face in crop(portraits, "face"))
        return np.log1p([[cv2.Laplacian(grey, cv2.CV_32F).var()] for grey in greys], dtype=np.float64)
