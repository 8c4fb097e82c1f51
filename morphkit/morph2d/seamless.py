"""A landmark morph without ghosts: one contributor, the host, gives all that surrounds the face.

The two warped faces are aligned pixel by pixel before they are blended, after Seibold, Hilsmann and Eisert
(arXiv:2312.08111), so that an iris or a nostril appears once.
"""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.faces.detect import Points
from morphkit.faces.portrait import Portrait
from morphkit.faces.skin import Mask, face_outline, hair, polygon
from morphkit.images import Image
from morphkit.morph2d.landmark import check_pair
from morphkit.settings import Settings

Plane = NDArray[np.float32]
"""H x W values, or H x W x C."""

# Masks and tones are worked out on a face of this width, and the flow on one of twice that, whatever the portrait's size.
_FACE_PX = 64
_MARGIN_PX, _FEATHER_PX, _TONE_PX = 4, 6, 7
_MOST_FLOW_PX = 2.5
# The surroundings count for the host with any recogniser. The guest's odds inside the face are raised to make up for it.
_GUEST_ODDS = 1.5
_WHITES_TONED = 0.35  # the power of the skin's gain that eyes and teeth get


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
    return cv2.divide(grey, _blur(grey, _TONE_PX), scale=128, dtype=cv2.CV_8U)


def _flow(host: Image, guest: Image) -> Plane:
    """How far each of the host's pixels lies from its match in the guest, at half the images' size and in its pixels."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setCoarsestScale(1)
    search.setGradientDescentIterations(8)
    search.setVariationalRefinementIterations(0)
    flow = cv2.resize(search.calc(_contrast(host), _contrast(guest), None), None, fx=0.5, fy=0.5) / 2
    return _blur(flow.clip(-_MOST_FLOW_PX, _MOST_FLOW_PX), 1)


def _gain(host: Image, guest: Image, skin: Mask, whites: Mask) -> Plane:
    """What takes the guest's skin to the host's tone and lighting, at each pixel."""
    weight = cv2.merge([skin.astype(np.float32) + 1e-4] * 4)
    ours, theirs = (_blur((face + np.float32(1)) * weight, _TONE_PX) for face in (host, guest))
    return cv2.exp(cv2.log(ours / theirs) * (1 - (1 - _WHITES_TONED) * _blur(whites, 0.5))[..., None])


def _plan(host: Image, guest: Image, landmarks: Points) -> tuple[Plane, Plane, Plane]:
    """The guest's weight, its gain and the flow, at half the size of two warped RGBA faces. `landmarks` are at that size."""
    flow = _flow(host, guest)
    host, guest = (cv2.resize(face, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for face in (host, guest))
    covered = cv2.dilate(hair(host, landmarks) | hair(guest, landmarks), np.ones((3, 3), np.uint8))
    face = polygon(host.shape, face_outline(landmarks)) & (1 - covered)
    depth = np.minimum(cv2.distanceTransform(face, cv2.DIST_L2, 3) / _FEATHER_PX, 1)
    weight = _blur(depth * depth * (3 - 2 * depth), 0.5)
    features = polygon(host.shape, landmarks[36:42], landmarks[42:48], landmarks[48:60], grown=1)
    brows = polygon(host.shape, landmarks[17:22], landmarks[22:27], grown=2)
    whites = polygon(host.shape, landmarks[36:42], landmarks[42:48])
    gain = _gain(host, guest, cv2.erode(face, None) & (1 - (features | brows)), whites)
    return weight, gain, flow * weight[..., None]


def _blend(host: Portrait, guest: Portrait, share: float) -> Image:
    """The host with the guest's `share` of shape and texture in its face."""
    from morphkit.faces.warp import TriangleWarp, resample

    target = host.landmarks + share * (guest.landmarks - host.landmarks)
    maps = TriangleWarp(host.image.shape, target, [host.landmarks, guest.landmarks]).maps()
    # OpenCV resamples four channels twice as fast as three.
    sources = [cv2.cvtColor(each.image, cv2.COLOR_RGB2RGBA) for each in (host, guest)]
    step = max(np.ptp(target[:, 0]), 1) / _FACE_PX
    rows, columns = _window(face_outline(target), host.image.shape, _MARGIN_PX * step)
    inside, size = maps[..., rows, columns], (columns.stop - columns.start, rows.stop - rows.start)
    small = np.clip(np.rint(np.divide(size, step)), 16, 4 * _FACE_PX).astype(int)
    steps = size / small
    faces = [_reduced(resample(*each), tuple(2 * small)) for each in zip(sources, inside, strict=True)]
    weight, gain, flow = _plan(faces[0], faces[1], (target - (columns.start, rows.start) + 0.5) / steps - 0.5)

    for axis in (0, 1):
        apart = cv2.resize(flow[..., axis] * np.float32(steps[axis]), size)
        inside[0, axis] -= share * apart
        inside[1, axis] += (1 - share) * apart
    morph = resample(sources[0], maps[0])
    toned = cv2.multiply(resample(sources[1], inside[1]), cv2.resize(gain, size), dtype=cv2.CV_8U)
    weight = cv2.resize(share * weight, size)
    morph[rows, columns] = cv2.blendLinear(toned, morph[rows, columns], weight, 1 - weight)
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
        host, guest, share = (a, b, self.alpha) if self.splice == "a" else (b, a, 1 - self.alpha)
        return _blend(host, guest, _GUEST_ODDS * share / (1 + (_GUEST_ODDS - 1) * share))
