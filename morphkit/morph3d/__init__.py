"""Morphs of two 3D faces."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from morphkit.clouds import Cloud

KINDS = {
    "bcpd": "morphkit.morph3d.bcpd:MidwayMorpher",
    "bcpd_literal": "morphkit.morph3d.bcpd:LiteralMorpher",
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


INTERFACES = (CloudMorpher,)
