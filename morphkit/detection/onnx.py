"""Someone else's finished detector, as an ONNX file."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.detection.framing import crop
from morphkit.errors import MorphkitError
from morphkit.networks.onnx_session import open_session
from morphkit.resizing import resized
from morphkit.settings import Settings

Spread = Annotated[float, Field(gt=0)]


class OnnxDetector(Settings):
    uses_torch: ClassVar[bool] = False

    weights: Path
    region: Literal["portrait", "head", "face"] = "face"
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0, 0, 0)  # of pixels from 0 to 1, in the order of `channels`
    std: tuple[Spread, Spread, Spread] = (1, 1, 1)
    logits: bool = False
    morph_column: int | None = Field(None, ge=0)
    differential: bool = False

    @cached_property
    def session(self) -> Any:
        session = open_session(self.weights)
        shapes = [each.shape for each in session.get_inputs()]
        if len(shapes) != 1 + self.differential:
            raise MorphkitError(f"{self.weights}: has {len(shapes)} inputs; it needs one, or two with `differential`")
        if any(len(shape) != 4 or 3 not in (shape[1], shape[3]) for shape in shapes):
            raise MorphkitError(f"{self.weights}: takes {shapes}, not N x 3 x H x W or N x H x W x 3 images")
        return session

    def _input(self, image: NDArray[np.uint8], shape: list[Any]) -> NDArray[np.float32]:
        planar = shape[1] == 3
        height, width = (
            each if isinstance(each, int) else len(image) for each in (shape[2:] if planar else shape[1:3])
        )
        pixels = resized(image, (width, height))[..., :: 1 if self.channels == "rgb" else -1]
        pixels = (pixels / 255 - self.mean) / self.std
        return np.ascontiguousarray((pixels.transpose(2, 0, 1) if planar else pixels)[None], np.float32)

    def _score(self, images: tuple[NDArray[np.uint8], ...]) -> float:
        from scipy.special import expit, softmax

        inputs = zip(self.session.get_inputs(), images, strict=True)
        feed = {each.name: self._input(image, each.shape) for each, image in inputs}
        try:
            output = np.ravel(self.session.run(None, feed)[0]).astype(np.float64)
        except Exception as error:
            raise MorphkitError(f"{self.weights}: does not run on one float32 image ({error})") from None
        column = 0 if self.morph_column is None and len(output) == 1 else self.morph_column
        if column is None or column >= len(output):
            raise MorphkitError(
                f"{self.weights}: gives {len(output)} numbers; set `morph_column` to the morph's, from 0"
            )
        if self.logits:
            output = expit(output) if len(output) == 1 else softmax(output)
        elif output[column] < 0 or output[column] > 1:
            raise MorphkitError(f"{self.weights}: gave {output[column]:g}, outside 0 to 1; for logits, set `logits`")
        return float(output[column])

    def score(self, *portraits: NDArray[np.uint8]) -> list[float]:
        """Each image's score. They run one at a time, which suits models with a fixed batch size too."""
        return [self._score(images) for images in zip(*(crop(each, self.region) for each in portraits), strict=True)]
