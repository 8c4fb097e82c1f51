"""A pair of clouds made ready for the updates, and the fit that comes of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import SampleError
from morphkit.registration.options import Options
from morphkit.registration.sampling import choose_anchors, gaussian, in_morton_order, stratified
from morphkit.registration.steps import Array, State, displaced, placed

MAX_POINTS = 50_000_000
MAX_EXACT_POINTS = 10_000
_ANCHOR_CANDIDATES = 600
_MOVED_AT_ONCE = 2048


def _checked(name: str, cloud: ArrayLike, most: int) -> Array:
    points = np.asarray(cloud)
    if points.shape[1:] != (3,) or len(points) < 4 or points.dtype.kind not in "fiu":
        raise SampleError(f"the {name} must be N x 3 numbers with N from 4, not {points.shape} {points.dtype}")
    if len(points) > most:
        raise SampleError(f"the {name}'s {len(points):,} points are past this form's limit of {most:,}")
    if not np.isfinite(points).all():
        raise SampleError(f"the {name} has coordinates that are not finite")
    if not np.ptp(points[:1000], axis=0).any() and not np.ptp(points, axis=0).any():
        raise SampleError(f"the {name} is a single point")
    return points


@dataclass(frozen=True)
class Frame:
    """Where a cloud is centred, and its RMS per coordinate."""

    centre: Array  # 3 x 1
    size: float

    @classmethod
    def of(cls, name: str, columns: Array) -> "Frame":
        centred = columns - (centre := columns.mean(1, keepdims=True))
        variances = np.linalg.eigvalsh(centred @ centred.T / columns.shape[1])
        if variances[0] <= 1e-12 * variances[2]:
            raise SampleError(f"the {name} is flat: its points lie in one plane")
        return cls(centre, float(variances.mean() ** 0.5))

    def enter(self, columns: Array) -> Array:
        return (columns - self.centre) / self.size

    def leave(self, columns: Array) -> Array:
        return columns * self.size + self.centre


class Problem:
    """Normalised 3 x n samples of both clouds, and the anchors of the source's kernel."""

    def __init__(self, source: ArrayLike, target: ArrayLike, options: Options) -> None:
        most = MAX_EXACT_POINTS if options.exact else MAX_POINTS
        clouds = _checked("source", source, most), _checked("target", target, most)
        y, x = (cloud.T.astype(np.float64) if options.exact else in_morton_order(cloud) for cloud in clouds)
        y_frame, x_frame = Frame.of("source", y), Frame.of("target", x)
        # Separate sizes would smuggle a scale into a rigid fit.
        norm = "y" if options.norm == "e" and "s" not in options.transform else options.norm
        self.y_frame, self.x_frame = x_frame if norm == "x" else y_frame, y_frame if norm == "y" else x_frame
        self.y, self.x = y, x = self.y_frame.enter(y), self.x_frame.enter(x)
        self.volume = np.ptp(x, axis=1).prod()
        mean_square = (x * x).mean() + (y * y).mean() - 2 * (x.mean(1) * y.mean(1)).mean()
        self.sigma = options.gamma * mean_square**0.5
        if "n" not in options.transform:
            self.anchors, self.whitener = y[:, :1], np.zeros((1, 1))
        elif options.exact:  # the kernel is singular to machine precision, so this rank is its full one
            self.anchors, self.whitener = choose_anchors(y, options.beta, y.shape[1], 1e-13)
        else:
            candidates = stratified(y, _ANCHOR_CANDIDATES)
            anchors, whitener = choose_anchors(candidates, options.beta, options.rank, 1e-4)
            # Batches need one rank for all their pairs.
            spare = options.rank - len(whitener)
            self.anchors = np.pad(anchors, ((0, 0), (0, spare))).astype(np.float32)
            self.whitener = np.pad(whitener, (0, spare))


@dataclass(frozen=True)
class Fit:
    """A smooth map from the source's space to the target's: z = scale * rotation @ (y + v(y)) + translation."""

    sigma: float  # the residual, in units of the normalised target
    updates: int
    converged: bool
    inliers: float  # the share of the target that the source explains
    matched: NDArray[np.float64] | None  # exact form only: each source point's mean match, Hirose's x_hat
    _state: State  # with coefficients for the anchors' kernels
    _anchors: Array
    _beta: float
    _source: Frame
    _target: Frame

    @property
    def scale(self) -> float:
        return self._state.scale.item() * self._target.size / self._source.size

    @property
    def rotation(self) -> NDArray[np.float64]:
        return self._state.rotation

    @property
    def translation(self) -> NDArray[np.float64]:
        shift = self._target.leave(self._state.translation) - self.scale * self.rotation @ self._source.centre
        return shift.ravel()

    def move(self, points: ArrayLike) -> NDArray[np.float64]:
        """Where any N x 3 points of the source's space go."""
        points = np.asarray(points)
        moved = np.empty(points.shape)
        for start in range(0, len(points), _MOVED_AT_ONCE):
            part = slice(start, start + _MOVED_AT_ONCE)
            y = self._source.enter(np.ascontiguousarray(points[part].T))
            u = displaced(self._state.coefficients, y, gaussian(self._anchors, y, self._beta))
            moved[part] = self._target.leave(placed(self._state, u)).T
        return moved
