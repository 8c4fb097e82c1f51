"""Opening an ONNX model with onnxruntime."""

from pathlib import Path
from typing import Any

from morphkit.errors import MorphkitError

INSTALL = "pip install 'morphkit[onnx]'"


def open_session(path: Path, part: bytes | None = None) -> Any:
    """A session that runs the model, or a part of it, on the CPU."""
    try:
        import onnxruntime
    except ImportError:
        raise MorphkitError(f"ONNX models need onnxruntime: {INSTALL}") from None
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised, and its warnings are about a model's stated batch size
    try:
        return onnxruntime.InferenceSession(part or str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise MorphkitError(f"{path}: not a readable ONNX model ({error})") from None
