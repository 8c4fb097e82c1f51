"""Step a over every pair of points: for the exact form, and for GPUs."""

from morphkit.registration.steps import Array, Matches, library, like, special, total

_CELLS_AT_ONCE = {"cpu": 200_000, "cuda": 500_000_000}


def match_dense(x: Array, z: Array, log_alpha: Array, sigma: Array, log_outlier: Array, precision: Array) -> Matches:
    """The matches of all points with all.

    Each target point's shares are a softmax over the source points and the outlier class.

    The logits are one matrix product, in the precision of the array `precision`.
    """
    xp, inverse = library(x), 0.5 / sigma**2
    targets = xp.concat([x, xp.ones_like(x[:, :1]), (x * x).sum(1)[:, None]], axis=1)
    bias = log_alpha - inverse * (z * z).sum(1)[:, None]
    sources = xp.concat([2 * inverse * z, bias, -inverse * xp.ones_like(bias)], axis=1)
    outlier = xp.zeros_like(sources[:, :, :1])
    outlier[:, 3:4] = log_outlier
    classes, targets = like(xp.concat([sources, outlier], axis=2), precision), like(targets, precision)
    step = max(_CELLS_AT_ONCE[getattr(x.device, "type", "cpu")] // (len(x) * z.shape[2]), 1)
    parts = (targets[:, :, start : start + step] for start in range(0, x.shape[2], step))
    sums: Array = sum(like(part @ special(x).softmax(part.mT @ classes, 2), x) for part in parts)
    return Matches(sums[:, 3:4, :-1].clip(min=1e-20), sums[:, :3, :-1], total(sums[:, 4:, :-1]))
