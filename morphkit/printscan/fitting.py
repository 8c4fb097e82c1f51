"""Fitting the simulator to originals and their scans."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from morphkit.images import Image
from morphkit.printscan.layout import GREYS, PATCHES
from morphkit.printscan.simulate import REFERENCE_PX, SimulatedMedium, blur, grain_kernel

Pair = tuple[Image, Image]
"""An original and its scan, of one size."""

_TONE_KNOTS, _GRAIN_KNOTS = 52, 6
_TONE = slice(2, 2 + _TONE_KNOTS)  # in the unknowns, after the blur and the printer's share of its variance
_COLOUR = slice(2 + _TONE_KNOTS, None)
_TILES, _SAMPLES, _ROUNDS = 64, 30_000, 12
_PATCH_WEIGHT = np.where(np.arange(len(PATCHES)) < GREYS, 60.0, 5.0)  # in samples; colours may be out of gamut
_SMOOTHNESS = 6.0
_LUMA = np.array([0.299, 0.587, 0.114])
_ONTO_LUMA = np.outer(_LUMA, _LUMA) / (_LUMA @ _LUMA)  # blur is judged by it, since JPEG blurs colour far more
_BLUR_LIMITS = 0.3, 8.0


def _hats(levels: NDArray[Any], knots: int) -> NDArray[np.float32]:
    """The weight of each evenly spaced knot at each level, on a new last axis."""
    positions = np.clip(levels, 0, 255).astype(np.float32)[..., None] * ((knots - 1) / 255)
    return np.maximum(1 - np.abs(positions - np.arange(knots, dtype=np.float32)), 0)


class _Tiles:
    """Squares from the photos, one above another. Only pixels far from the seams count."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        rng = np.random.default_rng(0)
        self.scale = max(pairs[0][0].shape[:2]) / REFERENCE_PX
        side = min(round(110 * self.scale), *(min(original.shape[:2]) for original, _ in pairs))
        tiles = []
        for at in range(_TILES):
            pair = pairs[at * len(pairs) // _TILES]
            y, x = (int(rng.triangular(0, room / 2, room)) for room in np.subtract(pair[0].shape[:2], side - 1))
            tiles.append([image[y : y + side, x : x + side] for image in pair])
        self.originals, self.scans = (np.concatenate(each) for each in zip(*tiles, strict=True))
        rim = side // 6
        self.inner = np.tile(np.pad(np.ones((side - 2 * rim,) * 2, bool), rim), (_TILES, 1))
        self.samples = np.unravel_index(rng.choice(np.flatnonzero(self.inner), _SAMPLES), self.inner.shape)

    def inked(self, total: float, share: float, tone: NDArray[Any]) -> NDArray[np.float32]:
        """The simulator up to its colour map, without noise or rounding."""
        printer, scanner = self.scale * total * np.sqrt([share, 1 - share])
        position = blur(self.originals.astype(np.float32), printer) * np.float32((len(tone) - 1) / 255)
        knot = np.minimum(position.astype(np.uint8), len(tone) - 2)
        levels, slopes = (np.resize(each, 256).astype(np.float32) for each in (tone, np.diff(tone)))
        return blur(cv2.LUT(knot, levels) + (position - knot) * cv2.LUT(knot, slopes), scanner)


def _priors() -> tuple[NDArray[Any], NDArray[Any]]:
    """Rows and their targets: a smooth tone curve, and a colour map that leaves the mean grey to that curve."""
    rows = np.zeros((_TONE_KNOTS + 1, 2 + _TONE_KNOTS + 12))
    rows[:-3, _TONE] = _SMOOTHNESS**0.5 * np.diff(np.eye(_TONE_KNOTS), 2, axis=0)
    rows[-3, 1] = 30
    rows[-2, _COLOUR] = 1e6 * np.tile([1, 1, 1, 0], 3)
    rows[-1, _COLOUR] = 1e4 * np.tile([0, 0, 0, 1], 3)
    return rows, np.r_[np.zeros(_TONE_KNOTS - 2), 15, 3e6, 0]


def _fit_response(tiles: _Tiles, patches: NDArray[Any] | None) -> NDArray[Any]:
    """The parameters of the tone curve and colour map.

    Gauss-Newton with Huber's weights. The patches reach the tones that the photos lack.
    """
    unknowns = np.r_[1.5, 0.5, np.linspace(0, 255, _TONE_KNOTS), np.eye(3, 4).ravel()]
    target = np.r_[tiles.scans[tiles.samples], PATCHES if patches is None else patches]
    weights = np.r_[np.ones(_SAMPLES), _PATCH_WEIGHT * (1e-3 if patches is None else 1)].repeat(3)
    rows, wanted = _priors()
    for _ in range(_ROUNDS):
        (total, share), tone, colour = unknowns[:2], unknowns[_TONE], unknowns[_COLOUR].reshape(3, 4)
        flat = _hats(PATCHES, _TONE_KNOTS) @ tone
        inked, wider, earlier = (
            np.r_[tiles.inked(*blurs, tone)[tiles.samples], flat]
            for blurs in ((total, share), (total + 0.05, share), (total, share + 0.02))
        )
        # For the tone's slopes alone, both blurs are taken to come first.
        levels = np.r_[blur(tiles.originals.astype(np.float32), total * tiles.scale)[tiles.samples], PATCHES]
        slopes = np.dstack([(wider - inked) / 0.05, (earlier - inked) / 0.02, _hats(levels, _TONE_KNOTS)])
        mixed = np.c_[inked, np.ones(len(inked))]
        slopes = colour[:, :3] @ slopes
        slopes[..., :2] = _ONTO_LUMA @ slopes[..., :2]
        jacobian = np.dstack([slopes, np.kron(np.eye(3), mixed[:, None])]).reshape(-1, len(unknowns))
        residual = (target - mixed @ colour.T).ravel()
        spread = 2 * np.median(np.abs(residual)) + 1
        weighted = jacobian.T * (weights * spread / np.maximum(np.abs(residual), spread))
        # The damping holds still what the photos cannot tell, such as the colours of grey ones.
        normal = weighted @ jacobian + rows.T @ rows + 0.1 * np.eye(len(unknowns))
        step = np.linalg.solve(normal, weighted @ residual + rows.T @ (wanted - rows @ unknowns))
        unknowns += np.r_[np.clip(step[:2], [-0.7, -0.25], [0.7, 0.25]), step[2:]]
        unknowns[:2] = np.clip(unknowns[0], *_BLUR_LIMITS), np.clip(unknowns[1], 0.02, 0.96)
        if abs(unknowns[0] - total) < 0.003 and np.abs(step[_TONE]).max() < 0.2:
            break
    return unknowns


def fine_part(difference: NDArray[Any]) -> NDArray[np.float32]:
    """The difference without its slow changes, which are errors of tone and not noise."""
    difference = difference.astype(np.float32)
    return difference - cv2.blur(difference, (21, 21))


def _fit_noise(tiles: _Tiles, smooth: SimulatedMedium) -> dict[str, Any]:
    """The noise settings that explain what is left: grain by level, and noise along edges."""
    # The simulator's blurs follow an image's longer side, and the tiles make a long image.
    shrink = tiles.scale * REFERENCE_PX / len(tiles.originals)
    blurs = {name: getattr(smooth, name) * shrink for name in ("printer_blur", "scanner_blur")}
    clean, ragged = (
        smooth.model_copy(update={**blurs, "edge_noise": noise}).apply(tiles.originals, np.random.default_rng(0))
        for noise in (0, 2)
    )
    left = fine_part(np.subtract(tiles.scans, clean, dtype=np.float32))
    edges = cv2.blur(np.square(np.subtract(ragged, clean, dtype=np.float32) / 2), (5, 5))
    design = np.dstack([_hats(clean[tiles.samples], _GRAIN_KNOTS), edges[tiles.samples]]).reshape(-1, _GRAIN_KNOTS + 1)
    squares = np.square(left[tiles.samples]).ravel()
    ties = 3 * np.diff(np.eye(_GRAIN_KNOTS + 1)[:-1], axis=0)  # a level that no photo has follows its neighbours
    weight = 1 / (1 + design[:, -1] / (squares.mean() + 0.1))
    variances = nnls(np.r_[design * weight[:, None], ties], np.r_[squares * weight, np.zeros(len(ties))])[0]
    calm = tiles.inner & (edges.mean(2) <= np.median(edges.mean(2)[tiles.inner]))
    power = np.square(left[calm]).mean() + 1e-6
    beside = np.mean([left[calm] * np.roll(left, 1, axis)[calm] for axis in (0, 1)]) / power
    sizes = np.arange(0.2, 4, 0.05)
    expected = [kernel[1:] @ kernel[:-1] for kernel in map(grain_kernel, sizes)]
    return {
        "edge_noise": round(min(float(np.sqrt(variances[-1])), 10), 2),
        "grain": np.sqrt(variances[:-1]).round(2).tolist(),
        "grain_size": round(float(np.interp(beside, expected, sizes, left=0)) / tiles.scale, 2),
        "grain_colour": round(float(np.clip(1 - np.mean(left[calm] * np.roll(left[calm], 1, 1)) / power, 0, 1)), 2),
    }


def fit_medium(pairs: Sequence[Pair], patches: NDArray[Any] | None) -> SimulatedMedium:
    """The simulated medium that best turns the originals into their scans.

    The pairs share their longer side. `patches` are the scanned colours of PATCHES.
    """
    tiles = _Tiles(pairs)
    unknowns = _fit_response(tiles, patches)
    printer, scanner = (unknowns[0] * np.sqrt([unknowns[1], 1 - unknowns[1]])).round(2).tolist()
    settings = {
        "printer_blur": printer,
        "scanner_blur": scanner,
        "dark_noise": 0,
        "tone": unknowns[_TONE].clip(0, 255).round(1).tolist(),
        "colour": unknowns[_COLOUR].reshape(3, 4).round(4).tolist(),
    }
    return SimulatedMedium(**settings, **_fit_noise(tiles, SimulatedMedium(**settings)))
