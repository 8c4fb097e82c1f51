"""Morphs of two portraits."""

from typing import ClassVar, Protocol, runtime_checkable

from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.settings import Settings

KINDS = {
    "seamless": "morphkit.morph2d.seamless:SeamlessMorpher",
    "landmark": "morphkit.morph2d.landmark:LandmarkMorpher",
    "stylegan2": "morphkit.morph2d.stylegan2:StyleGan2Morpher",
    "dim": "morphkit.morph2d.dim:DimMorpher",
    "imported": "morphkit.morph2d.imported:Imported",
    "ideal": "morphkit.morph2d:Ideal",
    "unmorphed": "morphkit.morph2d:Unmorphed",
}


@runtime_checkable
class PortraitMorpher(Protocol):
    def morph(self, a: Portrait, b: Portrait) -> Image:
        """An image of the portraits' size. Raise `SampleError` if this pair cannot be morphed."""


INTERFACES = (PortraitMorpher,)


class Unmorphed(Settings):
    """The control: the first contributor's own photo. It shows how much of a result is look-alikes."""

    control: ClassVar[bool] = True

    def morph(self, a: Portrait, b: Portrait) -> Image:
        return a.image


class Ideal(Unmorphed):
    """The bound on what any morph can do: the template midway between the contributors' references. It has no image."""

    bound: ClassVar[bool] = True
