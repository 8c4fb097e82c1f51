"""What the stages of 3D datasets share. Their colour views are ordinary image sets, scored as photos are."""

from pathlib import Path

from morphkit.study.layout import measurements


def cloud_file(dataset: str, view: str) -> Path:
    """The PLY that goes with an entry's colour view."""
    return Path("data/clouds", dataset, view).with_suffix(".ply")


def quality_file(dataset: str, method: str) -> Path:
    return measurements(dataset, "quality", f"{method}.csv")


def model_folder(dataset: str, recognizer: str) -> Path:
    """Holds training.json, and the weights if the study trained them."""
    return measurements(dataset, "models", recognizer)
