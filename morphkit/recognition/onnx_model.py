"""A recogniser in ONNX: one of insightface's packs, or a vendor's model."""

import glob
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.assets import Requirement
from morphkit.errors import MorphkitError
from morphkit.files import list_files
from morphkit.networks.onnx_session import INSTALL, open_session
from morphkit.networks.padding import padded
from morphkit.networks.published import WEIGHTS, Published
from morphkit.recognition import Comparator, check_crops
from morphkit.settings import Settings

_PACKS = Published(
    "an ONNX recogniser, or the folder of a pack",
    "its vendor, or https://github.com/deepinsight/insightface/releases/download/v0.7/antelopev2.zip",
    "the vendor's; insightface's packs are for non-commercial research only",
    commercial=None,
)
_SIDES_PX = {"arcface": 112, "dlib": 150}
_BATCH = 4


@dataclass(frozen=True)
class _Model:
    path: Path
    input: str
    batch: int
    channels_first: bool
    dtype: Any
    normalises: bool  # converted from MXNet: it takes 0 to 255
    files: list[Path]  # tensors stored beside it


def _installed() -> bool:
    return bool(find_spec("onnx") and find_spec("onnxruntime"))


def _inspect(path: Path, side: int) -> _Model | None:
    """What the graph says of itself; None if it does not take crops of this side."""
    import onnx

    try:
        graph = onnx.load(path, format="protobuf", load_external_data=False).graph
    except Exception:  # protobuf's errors
        raise MorphkitError(f"{path}: expected an ONNX model, but it is truncated or of another format") from None
    constants = {tensor.name for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    if len(inputs) != 1 or len(graph.output) != 1:
        return None
    tensor = inputs[0].type.tensor_type
    shape = [max(axis.dim_value, 0) for axis in tensor.shape.dim]  # 0 where any size will do
    if shape[1:] not in ([3, side, side], [side, side, 3], [3, 0, 0], [0, 0, 3]):
        return None
    names = [node.name for node in graph.node[:8]]
    normalises = all(any(name.startswith(op) for name in names) for op in (("Sub", "_minus"), ("Mul", "_mul")))
    places = {item.value for each in graph.initializer for item in each.external_data if item.key == "location"}
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    files = [path.parent / place for place in places]
    return _Model(path, inputs[0].name, shape[0] or _BATCH, shape[1] == 3, dtype, normalises, files)


class Onnx(Settings):
    """A recogniser in an ONNX file. The defaults are insightface's. Pixels become (value - `mean`) / `std`."""

    uses_torch: ClassVar[bool] = False

    weights: Path = WEIGHTS / "onnx"
    alignment: Literal["arcface", "dlib"] = "arcface"
    metric: Comparator = "cosine"
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float | tuple[float, float, float] | None = None
    std: float | None = Field(None, gt=0)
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
        models = [model for path in paths if (model := _inspect(path, side))]
        if len(models) != 1:
            raise MorphkitError(
                f"{self.weights}: expected one ONNX model that takes N x 3 x {side} x {side} crops "
                f"and has one output, but found {len(models)}"
            )
        if beside := [file for file in models[0].files if file not in tracked]:
            raise MorphkitError(f"{self.weights}: also needs {beside[0]}; set `weights` to a folder that holds both")
        return models[0]

    @cached_property
    def _session(self) -> Any:
        return open_session(self._model.path)

    def _run(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        model = self._model
        default_mean, default_std = (0, 1) if model.normalises or model.dtype == np.uint8 else (127.5, 127.5)
        batch = padded(crops[..., ::-1] if self.channels == "bgr" else crops, model.batch).astype(np.float32)
        batch = (batch - np.array(default_mean if self.mean is None else self.mean)) / (self.std or default_std)
        batch = np.ascontiguousarray(batch.transpose(0, 3, 1, 2) if model.channels_first else batch, model.dtype)
        try:
            [output] = self._session.run(None, {model.input: batch})
            return output.reshape(model.batch, -1)[: len(crops)].astype(np.float32)
        except Exception as error:  # onnxruntime's errors share no base class
            raise MorphkitError(f"{model.path}: onnxruntime cannot run it ({error})") from None

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        crops, size = check_crops(crops, _SIDES_PX[self.alignment]), self._model.batch
        return np.concatenate([self._run(crops[at : at + size]) for at in range(0, max(len(crops), 1), size)])
