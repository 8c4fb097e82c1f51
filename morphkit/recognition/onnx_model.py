"""A recogniser in ONNX: one of insightface's packs, or a vendor's model."""

import glob
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.assets import Requirement
from morphkit.errors import MorphkitError, suggestion
from morphkit.files import list_files
from morphkit.networks.onnx_graph import own_scaling
from morphkit.networks.onnx_session import INSTALL, open_session
from morphkit.networks.padding import padded
from morphkit.networks.published import WEIGHTS, Published
from morphkit.recognition import Comparator, check_crops
from morphkit.resizing import resized
from morphkit.settings import Settings

_PACKS = Published(
    "an ONNX recogniser, or the folder of a pack",
    "its vendor, or https://github.com/deepinsight/insightface/releases/download/v0.7/antelopev2.zip",
    "the vendor's; insightface's packs are for non-commercial research only",
    commercial=None,
)
_SIDES_PX = {"arcface": 112, "dlib": 150}
_BATCH = 4
_FEWEST_NUMBERS = 8  # in a template; fewer are a quality, an age or a pose


@dataclass(frozen=True)
class _Model:
    path: Path
    input: str
    batch: int
    size: tuple[int, int]  # height and width; 0 where any will do
    channels: int
    channels_first: bool
    dtype: Any
    outputs: int
    files: list[Path]  # tensors stored beside it


def _installed() -> bool:
    return bool(find_spec("onnx") and find_spec("onnxruntime"))


def _load(path: Path) -> Any:
    import onnx

    try:
        return onnx.load(path, format="protobuf", load_external_data=False)
    except Exception:  # protobuf's errors
        raise MorphkitError(f"{path}: expected an ONNX model, but it is truncated or of another format") from None


def _inspect(path: Path) -> _Model | None:
    """What the graph says of itself; None if its input is not one batch of images."""
    import onnx

    graph = _load(path).graph
    constants = {tensor.name for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    if len(inputs) != 1:
        return None
    tensor = inputs[0].type.tensor_type
    match [max(axis.dim_value, 0) for axis in tensor.shape.dim]:
        case [batch, 1 | 3 as channels, height, width]:
            first = True
        case [batch, height, width, 1 | 3 as channels]:
            first = False
        case _:
            return None
    places = {item.value for each in graph.initializer for item in each.external_data if item.key == "location"}
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    files = [path.parent / place for place in places]
    return _Model(
        path, inputs[0].name, batch or _BATCH, (height, width), channels, first, dtype, len(graph.output), files
    )


def _recognizers(models: list[_Model], side: int) -> list[_Model]:
    """The models of a pack that could be its recogniser. The others take other sizes, or find faces at any size."""
    return [each for each in models if each.size == (side, side) or (each.size == (0, 0) and each.outputs == 1)]


def _fitted(crop: NDArray[np.uint8], model: _Model) -> NDArray[np.uint8]:
    """The crop at the model's size. A narrower model, such as SphereFace's 112 x 96, gets the middle."""
    height, width = (length or len(crop) for length in model.size)
    side = max(height, width)
    top, left = (side - height) // 2, (side - width) // 2
    crop = resized(crop, (side, side))[top : top + height, left : left + width]
    return crop if model.channels == 3 else cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[..., None]


def _range_for(gain: float, offset: float) -> tuple[float, float]:
    """The `mean` and `std` for a graph that starts with input x gain + offset.

    The input that this turns into 0 is the middle of the range that the graph expects.
    """
    centre = -offset / gain if gain else 0
    if centre > 2 or 0 < abs(gain) < 0.05:
        return 0, 1  # 0 to 255
    return (0, 255) if 0.2 < centre < 0.8 else (127.5, 127.5)


class Onnx(Settings):
    """A recogniser in an ONNX file. The defaults are insightface's. Pixels become (value - `mean`) / `std`."""

    uses_torch: ClassVar[bool] = False

    weights: Path = WEIGHTS / "onnx"
    alignment: Literal["arcface", "dlib"] = "arcface"
    metric: Comparator = "cosine"
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float | tuple[float, float, float] | None = None
    std: float | None = Field(None, gt=0)
    output: str | None = None  # the one that is the template, if several could be
    restricted: bool = True

    def input_files(self) -> list[Path]:
        """The files beside the model in which exporters put large tensors, such as model.onnx.data."""
        return sorted(self.weights.parent.glob(f"{glob.escape(self.weights.name)}[._]data"))

    def weight_files(self) -> list[Path]:
        return [self._model.path, *sorted(self._model.files)]

    def requirements(self) -> list[Requirement]:
        return [
            _PACKS.requirement(self.weights),
            Requirement(
                "the packages onnx and onnxruntime", _installed(), INSTALL, "Apache-2.0 and MIT", commercial=True
            ),
        ]

    @cached_property
    def _model(self) -> _Model:
        if not _installed():
            raise MorphkitError(f"the onnx recogniser needs two more packages: {INSTALL}")
        side, folder = _SIDES_PX[self.alignment], _PACKS.found(self.weights).is_dir()
        tracked = list_files(self.weights) if folder else [self.weights, *self.input_files()]
        paths = [path for path in tracked if path.suffix.lower() == ".onnx"] if folder else [self.weights]
        models = [model for path in paths if (model := _inspect(path))]
        if len(paths) == 1 and not models:
            raise MorphkitError(
                f"{paths[0]}: the model must have one input: a batch of images, shaped N x 3 x H x W or N x H x W x 3"
            )
        if len(paths) != 1 and len(models := _recognizers(models, side)) != 1:
            raise MorphkitError(
                f"{self.weights}: expected one ONNX model that takes N x 3 x {side} x {side} crops, "
                f"but found {len(models)}; set `weights` to the recogniser's own file"
            )
        if beside := [file for file in models[0].files if file not in tracked]:
            raise MorphkitError(f"{self.weights}: also needs {beside[0]}; set `weights` to a folder that holds both")
        return models[0]

    @cached_property
    def _session(self) -> Any:
        return open_session(self._model.path)

    def _batch(self, crops: NDArray[np.uint8], mean: Any, std: float) -> NDArray[Any]:
        model = self._model
        batch = np.stack([_fitted(crop, model) for crop in padded(crops, model.batch)]).astype(np.float32)
        batch = ((batch[..., ::-1] if self.channels == "bgr" else batch) - np.array(mean)) / std
        return np.ascontiguousarray(batch.transpose(0, 3, 1, 2) if model.channels_first else batch, model.dtype)

    def _noise(self) -> NDArray[np.uint8]:
        side = _SIDES_PX[self.alignment]
        return np.random.default_rng(0).integers(256, size=(1, side, side, 3), dtype=np.uint8)

    @cached_property
    def _scaling(self) -> tuple[Any, float]:
        """The mean and the deviation: those of the settings, else those that suit the graph."""
        model = self._model
        mean, std = 0.0, 1.0
        if np.dtype(model.dtype).kind == "f" and (self.mean is None or self.std is None):
            proto = _load(model.path)
            source = next(each for each in proto.graph.input if each.name == model.input)
            mean, std = _range_for(*own_scaling(proto, model.path, source, 0 * self._batch(self._noise(), 0, 1)))
        return mean if self.mean is None else self.mean, self.std or std

    def _outputs(self, names: list[str], crops: NDArray[np.uint8]) -> list[NDArray[Any]]:
        session, batch = self._session, self._batch(crops, *self._scaling)
        try:
            return session.run(names, {self._model.input: batch})
        except Exception as error:  # onnxruntime's errors share no base class
            raise MorphkitError(f"{self._model.path}: onnxruntime cannot run it ({error})") from None

    @cached_property
    def _template(self) -> str:
        """The name of the output that is the template."""
        model, names = self._model, [each.name for each in self._session.get_outputs()]
        if self.output is not None and self.output not in names:
            raise MorphkitError(f"{model.path}: it has no output '{self.output}'; {suggestion(self.output, names)}")
        if self.output or (len(names) == 1 and _recognizers([model], _SIDES_PX[self.alignment])):
            return self.output or names[0]
        vectors = {
            name: (first := values.reshape(model.batch, -1)[0]) / np.linalg.norm(first)
            for name, values in zip(names, map(np.asarray, self._outputs(names, self._noise())), strict=True)
            if values.dtype.kind == "f"
            and values.size / model.batch in values.shape
            and values.size >= _FEWEST_NUMBERS * model.batch
        }
        if not vectors:
            raise MorphkitError(
                f"{model.path}: not a recogniser: no output is a vector of {_FEWEST_NUMBERS} numbers or more"
            )
        # Some models give their template twice: as it is, and scaled to length 1.
        (name, vector), *others = vectors.items()
        if any(len(other) != len(vector) or other @ vector < 0.999 for _, other in others):
            raise MorphkitError(
                f"{model.path}: it has several outputs; set `output` to the one that is the face template: "
                f"{', '.join(vectors)}"
            )
        return name

    def _run(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        [output] = self._outputs([self._template], crops)
        return output.reshape(self._model.batch, -1)[: len(crops)].astype(np.float32)

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        crops, size = check_crops(crops, _SIDES_PX[self.alignment]), self._model.batch
        return np.concatenate([self._run(crops[at : at + size]) for at in range(0, max(len(crops), 1), size)])
