"""The texture features and the D-EER again, in the plainest way and on other libraries."""

import numpy as np
from scipy import fft, ndimage
from skimage.measure import block_reduce
from skimage.util import view_as_blocks, view_as_windows
from sklearn.metrics import roc_curve

_KERNEL = np.array([1, 4, 6, 4, 1]) / 16


def _smooth(image):
    return ndimage.convolve1d(ndimage.convolve1d(image, _KERNEL, 0, mode="mirror"), _KERNEL, 1, mode="mirror")


def _patterns(image):
    """The share of each of the 58 uniform patterns, in the order of their codes, and of all others together."""
    windows = view_as_windows(image, (3, 3)).reshape(-1, 9)
    bits = windows[:, [0, 1, 2, 5, 8, 7, 6, 3]] >= windows[:, [4]]  # clockwise from the top left
    shares = np.bincount(bits @ 2 ** np.arange(8), minlength=256) / len(bits)
    uniform = np.array([(f"{code:08b}" * 2)[:9].count("01") <= 1 for code in range(256)])
    return np.r_[shares[uniform], shares[~uniform].sum()]


def plain_texture(portrait):
    red, green, blue = np.moveaxis(portrait.astype(float), 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    parts = []
    for channel, plane in enumerate([luma, 0.713 * (red - luma), 0.564 * (blue - luma)]):
        level = plane[32:416, 48:432]
        for band in range(4):
            coarser = _smooth(level)[::2, ::2]
            if band or not channel:
                spread = np.zeros_like(level)
                spread[::2, ::2] = 4 * coarser
                size = np.abs(level - _smooth(spread)) + 0.05
                mean, mean_log = (block_reduce(each, len(level) // 6, np.mean) for each in (size, np.log(size)))
                parts += [mean_log, np.log(mean) - mean_log]
            level = coarser
    level = grey = np.rint(luma[128:384, 112:368])
    for _ in range(3):
        parts.append(np.sqrt(_patterns(level)))
        level = _smooth(level)[::2, ::2]
    radius = np.rint(32 * np.hypot(*np.meshgrid(fft.rfftfreq(32), fft.fftfreq(32)))).clip(max=19)
    tiles = view_as_blocks(grey, (32, 32)).reshape(-1, 32, 32)
    power = np.abs(fft.rfft2((tiles - tiles.mean((1, 2), keepdims=True)) * np.outer(*[np.hanning(32)] * 2))) ** 2
    rings = [np.log(power[:, radius == ring] + 1).mean(1) for ring in range(1, 20)]
    return np.concatenate([*parts, np.quantile(rings, [0.1, 0.3, 0.5, 0.7, 0.9], axis=1)], axis=None)


def plain_fold_eer(bona_fide, morph):
    """The mean of the folds' D-EERs. Each class is a list of a fold and a score."""
    by_fold = [
        [[score for own, score in scores if own == fold and score == score] for scores in (bona_fide, morph)]
        for fold in {fold for fold, _ in morph}
    ]
    return np.mean([plain_eer(good, bad) for good, bad in by_fold if good and bad])


def plain_eer(bona_fide, morph, weights=None):
    labels = np.r_[np.zeros(len(bona_fide)), np.ones(len(morph))]
    bpcer, caught, _ = roc_curve(labels, np.r_[bona_fide, morph], sample_weight=weights, drop_intermediate=False)
    closest = np.argmin(np.abs(bpcer - (1 - caught)).round(12))
    return 50 * (bpcer[closest] + 1 - caught[closest])
