"""What the readers of all formats share: the parts of a scan, and the checks that make them one."""

import io
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import MAX_CLOUD_POINTS, Cloud, Mesh, Surface, TextureMap, to_bytes
from morphkit.errors import SampleError
from morphkit.images import read_image

_FEWEST_POINTS = 500


def check_count(count: int) -> None:
    if count > MAX_CLOUD_POINTS:
        raise SampleError(f"{count:,} points or faces are past the limit of {MAX_CLOUD_POINTS:,}; thin it first")


def number_rows(text: bytes, what: str, **options: Any) -> NDArray[Any]:
    """The numbers on lines of equal length, as a table."""
    if not text.strip():
        return np.empty((0, 3))
    try:
        return np.loadtxt(io.BytesIO(text), ndmin=2, **options)
    except ValueError as error:
        raise SampleError(f"its {what} are damaged: {str(error).partition(';')[0]}") from None


def beside(file: Path, name: str) -> Path:
    """A file that another one names. Exporters often leave their own machine's folders, or letter case, in it."""
    named = PureWindowsPath(name.strip().strip('"'))
    if not named.anchor and ".." not in named.parts and (path := file.parent.joinpath(*named.parts)).is_file():
        return path
    alike = (path for path in sorted(file.parent.iterdir()) if path.name.casefold() == named.name.casefold())
    return next(alike, file.parent / named.name)


def _as_bytes(colours: NDArray[Any]) -> NDArray[np.uint8]:
    if colours.dtype == np.uint8:
        return colours
    if not (np.isfinite(colours).all() and colours.min() >= 0 and colours.max() <= 65535):
        raise SampleError("its colours must be from 0 to 1 or from 0 to 255 (are those columns normals?)")
    top = colours.max()
    return to_bytes(colours * (255 if top <= 1.001 else 1 if top <= 255 else 1 / 257))


@dataclass
class Parts:
    points: NDArray[Any]
    colours: NDArray[Any] | None = None
    triangles: NDArray[Any] | None = None
    uv: NDArray[Any] | None = None  # T x 3 x 2
    textures: dict[Path, NDArray[np.bool_]] = field(default_factory=dict)  # with the triangles that each covers

    def _check_points(self) -> None:
        check_count(len(self.points))
        if not len(self.points):
            raise SampleError("empty: it has no points")
        if bad := int((~np.isfinite(self.points)).any(1).sum()):
            raise SampleError(f"{bad:,} of its {len(self.points):,} points are not finite")
        if len(self.points) < _FEWEST_POINTS:
            raise SampleError(f"only {len(self.points):,} points; a face needs at least {_FEWEST_POINTS}")
        variances = np.linalg.eigvalsh(np.cov(self.points[:: len(self.points) // 100_000 + 1].T))
        if variances[0] <= 1e-8 * variances[2]:
            raise SampleError("flat: its points lie in one plane")

    def surface(self) -> Surface:
        self._check_points()
        points = np.asarray(self.points, np.float64)
        colours = np.zeros(points.shape, np.uint8) if self.colours is None else _as_bytes(self.colours)
        textured = self.uv is not None and any(own.any() for own in self.textures.values())
        if not textured and (colours == colours[0]).all():
            raise SampleError("colourless: it has no texture, and no colours that vary")
        if self.triangles is None or not len(self.triangles):
            return Cloud(points, colours)
        if self.triangles.min() < 0 or self.triangles.max() >= len(points):
            raise SampleError("a face names a vertex that does not exist")
        if self.uv is None or not textured:
            return Mesh(points, colours, self.triangles)
        if not np.isfinite(self.uv).all():
            raise SampleError("its texture coordinates are not finite")
        for path in self.textures:
            if not path.is_file():
                raise SampleError(f"its texture {path.name} is missing")
        # Triangles with no colour of any kind, such as caps over holes, would come out black.
        kept = np.any(list(self.textures.values()), axis=0) | (self.colours is not None)
        textures = [TextureMap(read_image(path), own[kept]) for path, own in self.textures.items()]
        return Mesh(points, colours, self.triangles[kept], self.uv[kept], textures)
