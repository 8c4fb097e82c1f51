"""What the readers of all formats share: the parts of a scan, and the checks that make them one."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import MAX_CLOUD_POINTS, Cloud, Mesh, Surface, TextureMap, to_bytes
from morphkit.errors import SampleError
from morphkit.images import read_image

TRUNCATED = "truncated or damaged: it does not hold what its header says"
_FEWEST_POINTS = 500
_SAMPLE = 5000  # points that are enough to judge a scan by
_FARTHEST = 1e15


def check_count(count: int) -> None:
    if count > MAX_CLOUD_POINTS:
        raise SampleError(f"{count:,} points or faces are past the limit of {MAX_CLOUD_POINTS:,}; export it with fewer")


def number_rows(text: bytes, what: str, **options: Any) -> NDArray[Any]:
    """The numbers on lines of equal length, as a table."""
    if not text.strip():
        return np.empty((0, 3))
    try:
        return np.loadtxt(io.BytesIO(text), ndmin=2, **options)
    except ValueError as error:
        raise SampleError(f"its {what} are damaged: {str(error).partition(';')[0]}") from None


def unpacked_colours(packed: NDArray[Any]) -> NDArray[np.uint8]:
    """Colours that the Point Cloud Library packs into 32 bits. In text it writes those as an integer or as a float."""
    if packed.itemsize != 4:
        whole = (packed % 1 == 0).all() and np.abs(packed).max() < 2**32
        packed = packed.astype(np.int64).astype(np.uint32) if whole else packed.astype(np.float32)
    bits = packed.astype(packed.dtype.newbyteorder("<")).view(np.uint8).reshape(-1, 4)
    return np.ascontiguousarray(bits[:, 2::-1])


def _sample(rows: NDArray[Any]) -> NDArray[Any]:
    return rows[:: len(rows) // _SAMPLE + 1]


def _as_bytes(colours: NDArray[Any]) -> NDArray[np.uint8] | None:
    """The colours in 8 bits; None if they are all one, as exporters fill them in.

    Their range is told from most of them, since scanners overshoot here and there.
    """
    if colours.dtype != np.uint8:
        if not (known := np.isfinite(colours)).all():
            if not (known := known.all(1)).any():
                return None
            colours = np.where(known[:, None], colours, np.median(_sample(colours[known]), axis=0))
        low, high = np.percentile(_sample(colours), [2, 98])
        white = 1 if high <= 2 else 255 if high <= 510 else 65535
        if low < -0.1 * white or high > 65535:
            raise SampleError("its colours must be from 0 to 1 or from 0 to 255 (are those columns normals?)")
        colours = to_bytes(colours * (255 / white))
    return None if all((each == colours[0]).all() for each in (_sample(colours), colours)) else colours


@dataclass
class Parts:
    points: NDArray[Any]  # NaN where a depth camera had no reading
    colours: NDArray[Any] | None = None  # NaN where a vertex has none
    triangles: NDArray[Any] | None = None
    uv: NDArray[Any] | None = None  # T x 3 x 2
    textures: dict[Path, NDArray[np.bool_]] = field(default_factory=dict)  # with the triangles that each covers
    embedded: list[TextureMap] = field(default_factory=list)  # textures that the scan's own file holds

    def _texture_maps(self) -> list[TextureMap]:
        used = {} if self.uv is None else {path: own for path, own in self.textures.items() if own.any()}
        for path in used:
            if not path.is_file():
                raise SampleError(f"its texture {path.name} is missing; put it beside the scan")
        return [*self.embedded, *(TextureMap(read_image(path), own) for path, own in used.items())]

    def surface(self) -> Surface:
        check_count(len(self.points))
        points, colours, triangles = np.asarray(self.points, np.float64), self.colours, self.triangles
        if triangles is None or not len(triangles):
            triangles = np.empty((0, 3), int)
        elif triangles.min() < 0 or triangles.max() >= len(points):
            raise SampleError("a face of the mesh names a vertex that does not exist")
        kept = np.ones(len(triangles), bool)
        if (holes := np.isnan(points)).any():
            seen = np.asarray(~holes.any(1))
            points, colours = points[seen], None if colours is None else colours[seen]
            kept, triangles = seen[triangles].all(1), (np.cumsum(seen) - 1)[triangles]
        _check_points(points)
        colours = None if colours is None else _as_bytes(colours)
        if not kept.any():
            return Cloud(points, colours)
        if self.uv is None or not (maps := self._texture_maps()):
            return Mesh(points, colours, triangles if kept.all() else triangles[kept])
        if not np.isfinite(self.uv).all():
            raise SampleError("its texture coordinates are not finite")
        if colours is None:
            # Triangles with no colour of any kind, such as caps over holes, would come out black.
            kept &= np.any([each.triangles for each in maps], axis=0)
            colours = np.zeros(points.shape, np.uint8)
        if kept.all():
            return Mesh(points, colours, triangles, self.uv, maps)
        maps = [TextureMap(each.image, each.triangles[kept]) for each in maps]
        return Mesh(points, colours, triangles[kept], self.uv[kept], maps)


def _check_points(points: NDArray[np.float64]) -> None:
    if not len(points):
        raise SampleError("empty: it has no points")
    if max(points.max(), -points.min()) > _FARTHEST:
        bad = int((np.abs(points) > _FARTHEST).any(1).sum())
        raise SampleError(f"{bad:,} of its {len(points):,} points have infinite or huge coordinates")
    if len(points) < _FEWEST_POINTS:
        raise SampleError(f"only {len(points):,} points; a face needs at least {_FEWEST_POINTS}")
    # The second look leaves out stray points, beside which any face is flat.
    if _is_flat(_sample(points)) and _is_flat(points):
        distinct = np.unique(_sample(points), axis=0)
        distances = np.abs(distinct - np.median(distinct, axis=0)).max(1)
        if len(distinct) < 10 or _is_flat(distinct[distances <= np.percentile(distances, 90)]):
            raise SampleError("flat: its points lie in one plane")


def _is_flat(points: NDArray[np.float64]) -> bool:
    variances = np.linalg.eigvalsh(np.cov(points.T))
    return bool(variances[0] <= 1e-8 * variances[2])
