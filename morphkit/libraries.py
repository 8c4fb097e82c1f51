"""The libraries whose versions can change a result, and the versions that are installed."""

import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distribution

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

# Each import name, and the distributions that may provide it or its models.
LIBRARIES = {
    "PIL": ("pillow",),
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless", "opencv-contrib-python"),
    "dlib": ("dlib-bin", "dlib", "face_recognition_models"),
    "imagecodecs": ("imagecodecs",),
    "isal": ("isal",),
    "jinja2": ("jinja2",),
    "lpips": ("lpips",),
    "matplotlib": ("matplotlib",),
    "numba": ("numba", "llvmlite"),
    "numpy": ("numpy",),
    "onnx": ("onnx",),
    "onnxruntime": ("onnxruntime", "onnxruntime-gpu"),
    "open3d": ("open3d-cpu", "open3d"),
    "pandas": ("pandas",),
    "pikepdf": ("pikepdf",),
    "pillow_heif": ("pillow-heif",),
    "pypdfium2": ("pypdfium2",),
    "pytorch_fid": ("pytorch-fid",),
    "scipy": ("scipy",),
    "sklearn": ("scikit-learn", "scipy"),
    "tifffile": ("tifffile",),
    "timm": ("timm",),
    "torch": ("torch",),
    "torchvision": ("torchvision",),
    "triton": ("triton",),
}


@cache
def installed(library: str) -> dict[str, Distribution]:
    """The installed distributions of one of `LIBRARIES`, by name."""
    found = {}
    for name in LIBRARIES[library]:
        with suppress(PackageNotFoundError):
            found[name] = distribution(name)
    return found


@cache
def _versions_of(library: str) -> dict[str, str]:
    return {name: each.version for name, each in installed(library).items()}


def library_versions(*libraries: str) -> dict[str, str]:
    """The versions of Python and of the named libraries."""
    found = {name: version for library in libraries for name, version in _versions_of(library).items()}
    return {"python": PYTHON, **dict(sorted(found.items()))}
