"""What the 3D sections of params.yaml must satisfy."""

from typing import Any

from morphkit.study.params import Params

INTERFACES: dict[str, list[tuple[str, ...]]] = {
    "datasets3d": [("samples", "face", "key", "training_samples")],
    "methods3d": [("morph",)],
    "depth_recognizers": [("embed", "metric")],
}


def scan_problem(params: Params, section: str, name: str, entry: Any) -> str | None:
    if section == "datasets3d":
        if name in params.datasets:
            return "an entry under datasets has this name too"
        if entry.label.startswith("semi-synthetic") != ("semi_synthetic" in name):
            return "results show a dataset by name, so a name must contain 'semi_synthetic' exactly when it is lifted"
    if section == "depth_recognizers":
        if name in (*params.recognizers, "depth", "colour"):
            return "a recogniser or a group of them has this name too"
        if entry.metric not in ("cosine", "euclidean") or getattr(entry, "group", "") != "depth":
            return "`metric` must be cosine or euclidean, and `group` must be 'depth'"
    return None
