"""A trained detector's card: what it is, what it was trained and tested on, and its threshold."""

from typing import Any, Self

from pydantic import Field, model_validator

from morphkit.detection import THRESHOLD
from morphkit.faces.finders import Finder
from morphkit.settings import Settings


class ModelRecord(Settings):
    """An entry of params.yaml, and the SHA-256 of its files."""

    kind: str
    settings: dict[str, Any]
    weights: dict[str, str]

    @model_validator(mode="after")
    def _with_precision(self) -> Self:
        """`timm` had no such setting in the first release, and always ran in float32."""
        if self.kind == "timm":
            self.settings.setdefault("precision", "float32")
        return self


class TrainedOn(Settings):
    dataset: str
    label: str  # the dataset's warning, if it has one
    media: list[str]
    simulations: list[str]  # the media among them that are simulated
    methods: list[str]
    subjects: int
    bona_fides: int  # images, over all the media
    warped: int
    morphs: int

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, values: Any) -> Any:
        """The values, with `simulations` added to a card of the first release, which told them by name alone."""
        if isinstance(values, dict) and "simulations" not in values and isinstance(values.get("media"), list):
            return {**values, "simulations": [name for name in values["media"] if "simulated" in str(name)]}
        return values

    def __str__(self) -> str:
        media = " + ".join(f"{name} (a simulation)" if name in self.simulations else name for name in self.media)
        return (
            f"{self.dataset}{f' ({self.label})' if self.label else ''}: {self.morphs:,} morphs "
            f"({', '.join(self.methods)}), {self.bona_fides:,} bona fides and {self.warped:,} warped ones, "
            f"of {self.subjects:,} subjects, counted over {media}"
        )


class Figure(Settings):
    """The D-EER on one method's morphs, in one medium or under one condition."""

    method: str
    case: str
    d_eer: float


class TestedOn(Settings):
    """The test on subjects that the training left out."""

    subjects: int
    folds: int
    figures: list[Figure]  # the first ones are in the medium that it was trained on

    def __str__(self) -> str:
        folds = f" in {self.folds} folds" if self.folds > 1 else ""
        text = f"{self.subjects:,} unseen subjects of the same dataset{folds}"
        if not self.figures:
            return text
        own = [each for each in self.figures if each.case == self.figures[0].case]
        text += f": a D-EER of {', '.join(f'{each.d_eer:.1f}% on {each.method}' for each in own)} ({own[0].case})"
        if cases := len({each.case for each in self.figures}) - 1:
            worst = max(self.figures, key=lambda each: each.d_eer)
            text += f"; the worst of {cases + 1} cases is {worst.d_eer:.1f}%, on {worst.method} ({worst.case})"
        return text


class Card(Settings):
    """The defaults are those of a card of format 1."""

    detector: ModelRecord
    recognizer: ModelRecord | None
    portrait_size: int = Field(ge=200, le=2400)
    landmarks: Finder = "dlib"  # the finder that framed its images
    threshold: float = Field(THRESHOLD, ge=0, le=1)  # a score above it calls the image a morph
    trained_on: TrainedOn
    tested_on: TestedOn | None = None
