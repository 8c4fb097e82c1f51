"""Morphs of two 3D faces."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from morphkit.clouds import Cloud

KINDS = {
    "bcpd": "morphkit.morph3d.bcpd:MidwayMorpher",
    "bcpd_literal": "morphkit.morph3d.bcpd:LiteralMorpher",
    "exact": "morphkit.morph3d.exact:ExactMorpher",
    "projection": "morphkit.morph3d.projection:ProjectionMorpher",
}


@dataclass(frozen=True, eq=False)
class Morph(Cloud):
    """A cloud, with figures on how well it was made."""

    quality: dict[str, float] = field(default_factory=dict)


@runtime_checkable
class CloudMorpher(Protocol):
    def morph(self, a: Cloud, b: Cloud) -> Cloud:
        """The morph of two faces from `prepare_face`, in a's frame. Raise `SampleError` if there is none."""


@runtime_checkable
class KnownHeads(Protocol):
    def true_blend(self, first: str, second: str, alpha: float) -> Cloud:
        """The prepared face that lies `alpha` of the way from one subject's true head to another's."""


@runtime_checkable
class SubjectMorpher(Protocol):
    def morph_subjects(self, heads: KnownHeads, a: str, b: str) -> Cloud:
        """The morph of two subjects of a dataset that knows their true heads."""


INTERFACES = (CloudMorpher, SubjectMorpher)
