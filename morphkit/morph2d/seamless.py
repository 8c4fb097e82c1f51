"""A landmark morph without ghosts: one contributor, the host, gives all that surrounds the face.

The two warped faces are aligned pixel by pixel before they are blended, after Seibold, Hilsmann and Eisert
(arXiv:2312.08111), so that an iris or a nostril appears once.
"""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.errors import MorphkitError
from morphkit.faces.detect import Points
from morphkit.faces.portrait import Portrait
from morphkit.faces.skin import BROWS, EYES, LIPS, NOSE, Mask, face_outline, hair, polygon
from morphkit.images import Image
from morphkit.morph2d.landmark import check_pair
from morphkit.settings import Settings

Plane = NDArray[np.float32]
"""H x W values, or H x W x C."""

# Masks and tones are worked out on a face of this width, and the flow on one of twice that, at any portrait size.
_FACE_PX = 64
_MARGIN_PX, _TONE_PX, _CONTRAST_PX, _DETAIL_PX = 4, 14, 7, 0.8
_FEATHER_PX, _JAW_FEATHER_PX, _HAIRLINE_FEATHER_PX = 2.5, 4, 7
_MOST_FLOW_PX = 2.5
# The surroundings count for the host with any recogniser. To make up for it, the guest's odds in the blend are
# multiplied by these, and most on plain skin, which adds least to a likeness.
_NOSE_ODDS, _FEATURE_ODDS, _CHEEK_ODDS, _FOREHEAD_ODDS = 1.15, 1.8, 2.6, 6
_DETAIL_RESTORED = 0.3  # an even blend of two unrelated textures loses this share of their contrast


def _window(outline: Points, shape: tuple[int, ...], margin: float) -> tuple[slice, slice]:
    last = np.array(shape[1::-1])
    left, top = np.clip(outline.min(0) - margin, 0, last - 1).astype(int)
    right, bottom = np.clip(outline.max(0) + margin, (left + 1, top + 1), last).astype(int)
    return np.s_[top:bottom, left:right]


def _blur(plane: NDArray[Any], sigma: float) -> Plane:
    """Nearly a Gaussian blur, in a time that does not grow with sigma."""
    side = 2 * round(1.2 * sigma) + 1
    return cv2.blur(cv2.blur(plane.astype(np.float32, copy=False), (side, side)), (side, side))


def _contrast(image: Image) -> NDArray[np.uint8]:
    """A face's detail in grey, whatever its skin's tone."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY).astype(np.float32) + 8
    return cv2.divide(grey, _blur(grey, _CONTRAST_PX), scale=128, dtype=cv2.CV_8U)


def _flow(host: Image, guest: Image) -> Plane:
    """The way from each of the host's pixels to its match in the guest, at half the images' size."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setCoarsestScale(1)
    search.setGradientDescentIterations(8)
    search.setVariationalRefinementIterations(0)
    flow = cv2.resize(search.calc(_contrast(host), _contrast(guest), None), None, fx=0.5, fy=0.5) / 2
    return _blur(flow.clip(-_MOST_FLOW_PX, _MOST_FLOW_PX), 1)


def _gain(host: Image, guest: Image, skin: Mask) -> Plane:
    """At each pixel, the gain with which `_toned` takes the guest's skin to the host's tone and lighting."""
    weight = cv2.merge([skin.astype(np.float32) + 1e-4] * 4)
    total = _blur(weight, _TONE_PX)
    ours, theirs = ((_blur(face * weight, _TONE_PX) / total).clip(1, 254) for face in (host, guest))
    return ours / (255 - ours) * (255 - theirs) / theirs


def _toned(face: Image, gain: Plane) -> Image:
    """The face with each value's odds, v / (255 - v), multiplied by the gain. Black and white stay as they are."""
    gained = cv2.multiply(face, gain, dtype=cv2.CV_32F)
    return cv2.divide(gained, cv2.add(gained, ~face, dtype=cv2.CV_32F), scale=255, dtype=cv2.CV_8U)


def _inside(face: Mask, landmarks: Points) -> Plane:
    """A weight that rises from 0 at the mask's edge to 1, and more slowly at the hairline and the jaw."""
    brows = landmarks[17:27, 1].min()
    feather = np.interp(
        np.arange(len(face)),
        (brows - _HAIRLINE_FEATHER_PX, brows, landmarks[33, 1]),
        (_HAIRLINE_FEATHER_PX, _FEATHER_PX, _JAW_FEATHER_PX),
    )
    depth = np.minimum(cv2.distanceTransform(face, cv2.DIST_L2, 3) / feather[:, None], 1)
    return _blur(depth * depth * (3 - 2 * depth), 0.5)


def _guest_shares(shape: tuple[int, ...], landmarks: Points, share: float) -> Plane:
    """The guest's share of each pixel's colour, given its share of the morph."""
    odds = np.full(shape[:2], _CHEEK_ODDS, np.float32)
    odds[: max(round(landmarks[36, 1]), 0)] = _FOREHEAD_ODDS
    odds[polygon(shape, *(landmarks[part] for part in (*BROWS, *EYES, LIPS)), grown=3).view(bool)] = _FEATURE_ODDS
    odds[polygon(shape, landmarks[NOSE], grown=4).view(bool)] = _NOSE_ODDS
    return _blur(odds * share / (1 + (odds - 1) * share), 1)


def _plan(host: Image, guest: Image, landmarks: Points) -> tuple[Plane, Plane, Plane]:
    """Where to blend two warped RGBA faces, the guest's gain and the flow; like `landmarks`, at half their size."""
    flow = _flow(host, guest)
    host, guest = (cv2.resize(face, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for face in (host, guest))
    covered = hair(host, landmarks) | hair(guest, landmarks)
    face = polygon(host.shape, face_outline(landmarks)) & (1 - covered)
    features = polygon(host.shape, *(landmarks[part] for part in (*BROWS, *EYES, LIPS)), grown=2)
    eyes = _blur(polygon(host.shape, *(landmarks[eye] for eye in EYES)), 0.5)[..., None]
    gain, inside = _gain(host, guest, cv2.erode(face, None) & (1 - features)), _inside(face, landmarks)
    # An iris keeps its colour, whatever the skin around it.
    return inside, gain ** (1 - eyes), flow * inside[..., None]


def _sharpened(face: Image, amount: Plane, sigma: float) -> Image:
    doubled = cv2.addWeighted(face, 2, cv2.blur(face, (2 * round(1.7 * sigma) + 1,) * 2), -1, 0)
    return cv2.blendLinear(doubled, face, amount, 1 - amount)


def _blend(host: Portrait, guest: Portrait, share: float) -> Image:
    """The host with the guest's `share` of shape and texture in its face."""
    from morphkit.faces.warp import TriangleWarp, resample

    target = host.landmarks + share * (guest.landmarks - host.landmarks)
    maps = TriangleWarp(host.image.shape, target, [host.landmarks, guest.landmarks]).maps()
    # OpenCV resamples four channels twice as fast as three.
    sources = [cv2.cvtColor(each.image, cv2.COLOR_RGB2RGBA) for each in (host, guest)]
    step = max(np.ptp(target[:, 0]), 1) / _FACE_PX
    rows, columns = _window(face_outline(target), host.image.shape, _MARGIN_PX * step)
    window, size = maps[..., rows, columns], (columns.stop - columns.start, rows.stop - rows.start)
    small = np.clip(np.rint(np.divide(size, step)), 16, 4 * _FACE_PX).astype(int)
    steps = size / small
    faces = [_reduced(resample(*each), tuple(2 * small)) for each in zip(sources, window, strict=True)]
    landmarks = (target - (columns.start, rows.start) + 0.5) / steps - 0.5
    inside, gain, flow = _plan(faces[0], faces[1], landmarks)

    for axis in (0, 1):
        apart = cv2.resize(flow[..., axis] * np.float32(steps[axis]), size)
        window[0, axis] -= share * apart
        window[1, axis] += (1 - share) * apart
    morph = resample(sources[0], maps[0])
    toned = _toned(resample(sources[1], window[1]), cv2.resize(gain, size))
    weight = cv2.resize(inside * _guest_shares(inside.shape, landmarks, share), size)
    blend = cv2.blendLinear(toned, morph[rows, columns], weight, 1 - weight)
    lost = cv2.resize(inside * (4 * share * (1 - share) * _DETAIL_RESTORED), size)
    morph[rows, columns] = _sharpened(blend, lost, _DETAIL_PX * step)
    return cv2.cvtColor(morph, cv2.COLOR_RGBA2RGB)


def _reduced(image: Image, size: tuple[int, ...]) -> Image:
    """The image at a size, by halving and then interpolating: several times faster than by area, and smooth enough."""
    while image.shape[1] >= 3 * size[0]:
        image = cv2.pyrDown(image)
    return cv2.resize(image, size)


class SeamlessMorpher(Settings):
    alpha: float = Field(0.5, ge=0, le=1)
    splice: Literal["a", "b"] = "a"

    def morph(self, a: Portrait, b: Portrait) -> Image:
        check_pair(a.image, b.image, a.landmarks, b.landmarks)
        if len(a.landmarks) != 68:
            raise MorphkitError(f"seamless needs 68 landmarks in dlib's order, not {len(a.landmarks)}")
        return _blend(a, b, self.alpha) if self.splice == "a" else _blend(b, a, 1 - self.alpha)
