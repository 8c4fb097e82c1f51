"""Measure how far face morphs fool face recognition, and how well detectors catch them."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# These libraries report usage to their makers unless told otherwise before their import. Workers inherit the settings.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0", DVC_NO_ANALYTICS="1"
)

# Imported on first use, so that `import morphkit` costs nothing.
_EXPORTS = {
    "MorphkitError": "errors",
    "PhotoDetector": "study.photo_detector",
    "calibrate_medium": "printscan.calibrate",
    "compare_photos": "recognition.photos",
    "detect_photo": "study.photo_detector",
    "diagnose": "pipeline.doctor",
    "frechet_distance": "metrics.fidelity",
    "ingest_scans": "printscan.printed",
    "init_study": "pipeline.init",
    "load_results": "evaluation.results",
    "load_recognizer": "recognition",
    "morph_images": "morph2d.landmark",
    "morph_photos": "morph2d.photos",
    "morph_scans": "morph3d.files",
    "print_sheets": "printscan.printing",
    "read_image": "images",
    "read_scan": "clouds.read",
    "register": "registration.bcpd",
    "register_pairs": "registration.bcpd",
    "verification": "metrics.verification",
    "view_scan": "faces3d.viewing",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'morphkit' has no attribute '{name}'")
    return getattr(import_module(f"morphkit.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
