"""The control for 3D morphs: the blend that perfect registration would give."""

from typing import ClassVar

from pydantic import Field

from morphkit.clouds import Cloud
from morphkit.morph3d import KnownHeads
from morphkit.settings import Settings


class ExactMorpher(Settings):
    """The true midpoint of two synthetic heads. It is made from the model, so it has no noise and no holes."""

    control: ClassVar[bool] = True

    alpha: float = Field(0.5, ge=0, le=1)

    def morph_subjects(self, heads: KnownHeads, a: str, b: str) -> Cloud:
        return heads.true_blend(a, b, self.alpha)
