"""The crop of the FFHQ dataset (Karras et al., 2019), which StyleGAN2 and the Diffusion Autoencoder were trained on."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from morphkit.faces.align import fit_similarity, five_points
from morphkit.faces.detect import Points
from morphkit.images import Image

_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])  # NW, SW, SE, NE
_SUPERSAMPLING = 2


def ffhq_corners(landmarks: Points) -> Points:
    """The crop's corners, from dlib's 68 landmarks."""
    left, right, _, *mouth = five_points(landmarks)
    across, eyes = right - left, (left + right) / 2
    down = np.mean(mouth, axis=0) - eyes
    x = across + down[::-1] * (1, -1)
    x *= max(2 * np.hypot(*across), 1.8 * np.hypot(*down)) / np.hypot(*x)
    return eyes + 0.1 * down + (2 * _CORNERS - 1) @ np.array([x, x[::-1] * (-1, 1)])


def crop_to_photo(corners: Points, side: int) -> NDArray[np.float64]:
    """The 2 x 3 matrix that takes the pixels of a crop of this side to the photo."""
    return fit_similarity(_CORNERS * side - 0.5, corners)


def _extended(image: Image, pads: NDArray[np.int64], blur: float) -> Image:
    """The image mirrored outwards by (left, top, right, bottom), fading into a blur and then into the median colour."""
    padded = np.pad(image.astype(np.float32), np.array([pads[1::2], pads[::2], (0, 0)]), "reflect")
    height, width = padded.shape[:2]
    y, x = np.ogrid[:height, :width]
    inwards = np.minimum(np.minimum(x / pads[0], (width - 1 - x) / pads[2]), np.minimum(y / pads[1], y[::-1] / pads[3]))
    fade = 1 - inwards[..., None]
    padded += (cv2.GaussianBlur(padded, None, blur, borderType=cv2.BORDER_REFLECT) - padded) * (3 * fade + 1).clip(0, 1)
    padded += (np.median(padded, axis=(0, 1)) - padded) * fade.clip(0, 1)
    return np.rint(padded).clip(0, 255).astype(np.uint8)


def ffhq_crop(image: Image, landmarks: Points, side: int) -> Image:
    """The official crop, to within rounding. That goes through 4096 px; twice the needed size gives the same."""
    corners = ffhq_corners(landmarks)
    extent = float(np.hypot(*(corners[1] - corners[0])))
    border = max(round(0.1 * extent), 3)
    low, high = np.floor(corners.min(0)).astype(int) - border, np.ceil(corners.max(0)).astype(int) + border
    overhang = np.maximum([*-low, *(high - image.shape[1::-1])], 0)
    left, top = np.maximum(low, 0)
    image, corners = image[top : high[1], left : high[0]], corners - (left, top)
    if overhang.max() > border - 4:
        pads = np.maximum(overhang, round(0.3 * extent))
        image, corners = _extended(image, pads, 0.02 * extent), corners + pads[:2]
    fine = _SUPERSAMPLING * max(side, round(extent))
    warped = cv2.warpAffine(
        image, crop_to_photo(corners, fine), (fine, fine), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    return np.asarray(Pillow.fromarray(warped).resize((side, side), Pillow.Resampling.LANCZOS))
