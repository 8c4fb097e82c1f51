"""The section `detection` of params.yaml."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from morphkit.settings import Settings

ConditionName = Literal["jpeg", "jpeg2000", "resize", "blur", "sharpen", "noise", "tone"]


class DetectionSettings(Settings):
    """How all of a study's detectors are trained and tested."""

    groups: int = Field(5, ge=3, le=10)  # there is a fold for every two of them
    warps: int = Field(4, ge=1, le=50)  # warped bona fides per subject
    warps_from: str | None = None  # a method whose images are the warped bona fides instead
    augment: tuple[str, ...] | None = None  # simulated media; all of them by default
    bpcer_percent: float = Field(5, gt=0, lt=100)  # the detector's operating point at the gate
    conditions: tuple[ConditionName, ...] = ()  # or "all"
    sample: int = Field(120, ge=10)  # the most images of one set that go through the conditions
    across: tuple[str, ...] = ()  # the datasets whose detectors are also tested on the others

    @field_validator("conditions", mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        if isinstance(value, str):
            return get_args(ConditionName) if value == "all" else (value,)
        return value

    @field_validator("conditions", "across")
    @classmethod
    def _once_each(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))
