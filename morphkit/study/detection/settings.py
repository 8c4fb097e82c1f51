"""The `detection` section of params.yaml: one protocol for all of a study's detectors."""

from pydantic import Field

from morphkit.settings import Settings


class DetectionSettings(Settings):
    groups: int = Field(5, ge=3, le=10)  # there is a fold for every two of them
    warps: int = Field(4, ge=1, le=50)  # warped bona fides per subject
    warps_from: str | None = None  # a method whose images are the warped bona fides instead
    augment: tuple[str, ...] | None = None  # simulated media; all of them by default
    bpcer_percent: float = Field(5, gt=0, lt=100)  # the detector's operating point at the gate
