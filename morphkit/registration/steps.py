"""One BCPD update of a batch of pairs, on NumPy arrays or torch tensors alike.

Clouds are B x 3 x M, a value per point is B x 1 x M, and a value per pair is B x 1 x 1.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from morphkit.registration.options import Options

Array = Any
_POINTS_AT_ONCE = 768
_NO_OUTLIERS = 1e-250  # keeps every denominator above 0


def library(array: Array) -> Any:
    if isinstance(array, np.ndarray):
        return np
    import torch

    return torch


def special(array: Array) -> Any:
    if isinstance(array, np.ndarray):
        import scipy.special

        return scipy.special
    return library(array).special


def like(array: Array, model: Array) -> Array:
    """`array` with the type, precision and device of `model`."""
    return library(model).asarray(array, dtype=model.dtype, device=model.device)


def stretches(points: Array) -> list[slice]:
    """Slices of the last axis.

    NumPy is quicker when its temporary arrays stay in the cache; a GPU takes all at once.
    """
    count = points.shape[-1]
    step = _POINTS_AT_ONCE if isinstance(points, np.ndarray) else count
    return [slice(start, start + step) for start in range(0, count, step)]


def total(array: Array) -> Array:
    return array.sum((1, 2), keepdims=True)


class Matches(NamedTuple):
    """What later steps need of the matching probabilities P."""

    nu: Array  # each source point's share of the target points
    b: Array  # their weighted sum
    spread: Array  # the weighted sum of their squared lengths, over all source points


class State(NamedTuple):
    """A registration so far.

    Moves y to z = s R (y + v) + t, with v = coefficients @ features. It holds for any sample of the clouds.
    """

    scale: Array
    rotation: Array
    translation: Array
    coefficients: Array  # B x 3 x K
    sigma: Array


def displaced(coefficients: Array, y: Array, features: Array) -> Array:
    return y + like(like(coefficients, features) @ features, y)


def placed(state: State, u: Array) -> Array:
    return state.scale * state.rotation @ u + state.translation


def outlier_log_odds(sigma: Array, volume: Array, omega: float) -> Array:
    log = library(sigma).log
    return math.log((omega or _NO_OUTLIERS) / (1 - omega)) + 1.5 * log(2 * math.pi * sigma**2) - log(volume)


def curvature(nu: Array, features: Array) -> Array:
    """F diag(nu) F^T, the costly part of step b."""
    roots = like(nu**0.5, features)
    weighted = (features[..., part] * roots[..., part] for part in stretches(features))
    return like(sum(each @ each.mT for each in weighted), nu)


def _coefficients(state: State, matches: Matches, z: Array, features: Array, gram: Array, lam: float) -> Array:
    """Step b: ridge regression of the matches on the kernel's features, as a Newton step from the last answer.

    With this update's `gram` the step is exact. An earlier update's has the same fixed point.
    """
    xp, ridge = library(z), lam * (state.sigma / state.scale) ** 2
    pulls = like(features @ like(matches.b - matches.nu * z, features).mT, z) @ state.rotation / state.scale
    identity = xp.eye(features.shape[1], dtype=z.dtype, device=z.device)
    return state.coefficients + xp.linalg.solve(gram + ridge * identity, pulls - ridge * state.coefficients.mT).mT


def log_weights(nu: Array, kappa: float) -> Array:
    """Step c: the source points' mixing weights."""
    digamma = special(nu).digamma
    return digamma(kappa + nu) - digamma(kappa * nu.shape[2] + total(nu))


def similarity(nu: Array, b: Array, u: Array, *, scaled: bool) -> tuple[Array, Array, Array]:
    """Step d, with the author's erratum: the scale, rotation and translation that take u closest to b / nu."""
    xp, count = library(u), total(nu)
    x_mean, u_mean = b.sum(2)[..., None] / count, u @ nu.mT / count
    centred = u - u_mean
    covariance = b @ centred.mT
    left, _, right = xp.linalg.svd(covariance)
    left[:, :, 2] *= xp.sign(xp.linalg.det(left @ right))[:, None]
    rotation = left @ right
    scale = total(rotation * covariance) / total((centred * centred) @ nu.mT) if scaled else xp.ones_like(count)
    return scale, rotation, x_mean - scale * rotation @ u_mean


def update(
    state: State, matches: Matches, y: Array, z: Array, features: Array, gram: Array, lam: float, options: Options
) -> tuple[State, Array]:
    """Steps b, d and e. Returns the new state, and where it puts y."""
    nu, b, spread = matches
    if "n" in options.transform:
        state = state._replace(coefficients=_coefficients(state, matches, z, features, gram, lam))
    u = displaced(state.coefficients, y, features)
    if "r" in options.transform:
        state = State(*similarity(nu, b, u, scaled="s" in options.transform), *state[3:])
    z = placed(state, u)
    variance = abs(spread + total((nu * z - 2 * b) * z)) / (3 * total(nu))
    return state._replace(sigma=variance**0.5), z
