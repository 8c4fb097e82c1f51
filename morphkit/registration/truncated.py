"""Step a on the CPU, for clouds in Morton order. Points more than four sigma apart are not compared."""

import numba
import numpy as np
from numpy import float32 as f32

from morphkit.registration.steps import Array, Matches

_RUN = 16  # points that share a bounding box
_LANES = 32  # loops run over a multiple of this, which leaves no scalar remainder
_REACH = 4.0


@numba.njit(cache=True, nogil=True, fastmath=True)
def _boxes(points: Array) -> Array:
    boxes = np.empty((6, (points.shape[1] + _RUN - 1) // _RUN), f32)
    for axis in range(3):
        for run in range(boxes.shape[1]):
            low = high = points[axis, run * _RUN]
            for at in range(run * _RUN, min((run + 1) * _RUN, points.shape[1])):
                low, high = min(low, points[axis, at]), max(high, points[axis, at])
            boxes[axis, run], boxes[3 + axis, run] = low, high
    return boxes


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _match(x: Array, z: Array, alpha: Array, outlier: float, sums: Array) -> float:
    """Adds b and nu to sums[4, M] and returns the spread. Lengths are in sigmas."""
    x_boxes, z_boxes = _boxes(x), _boxes(z)
    size, reach, zero = z.shape[1], f32(_REACH**2), f32(0)
    gaps, near = np.empty(z_boxes.shape[1], f32), np.empty(size + _LANES, np.uint32)
    whole_runs, within = np.zeros((3, len(gaps) * _RUN), f32), np.empty(_RUN, np.int32)
    whole_runs[:, :size] = z
    work = np.empty((9, size + _LANES), f32)
    zx, zy, zz, weight, p = work[0], work[1], work[2], work[3], work[4]
    bx, by, bz, nu = work[5], work[6], work[7], work[8]
    spread = 0.0
    for run in range(x_boxes.shape[1]):
        x0, y0, z0 = x_boxes[0, run], x_boxes[1, run], x_boxes[2, run]
        x1, y1, z1 = x_boxes[3, run], x_boxes[4, run], x_boxes[5, run]
        for other in range(len(gaps)):
            dx = max(z_boxes[0, other] - x1, x0 - z_boxes[3, other], zero)
            dy = max(z_boxes[1, other] - y1, y0 - z_boxes[4, other], zero)
            dz = max(z_boxes[2, other] - z1, z0 - z_boxes[5, other], zero)
            gaps[other] = dx * dx + dy * dy + dz * dz
        count = 0
        for other in range(len(gaps)):
            if gaps[other] < reach:
                first = np.uint64(other * _RUN)
                for i in range(np.uint64(_RUN)):  # apart from the next loop, so that this one is vectorised
                    dx = max(whole_runs[0, first + i] - x1, x0 - whole_runs[0, first + i], zero)
                    dy = max(whole_runs[1, first + i] - y1, y0 - whole_runs[1, first + i], zero)
                    dz = max(whole_runs[2, first + i] - z1, z0 - whole_runs[2, first + i], zero)
                    within[i] = dx * dx + dy * dy + dz * dz < reach
                for i in range(np.uint64(min(_RUN, size - other * _RUN))):
                    near[np.uint64(count)] = first + i
                    count += within[i]
        padded = (count + _LANES - 1) // _LANES * _LANES
        for j in range(padded):
            zx[j] = zy[j] = zz[j] = weight[j] = bx[j] = by[j] = bz[j] = nu[j] = zero
        for j in range(count):
            zx[j], zy[j], zz[j], weight[j] = z[0, near[j]], z[1, near[j]], z[2, near[j]], alpha[near[j]]
        for n in range(run * _RUN, min((run + 1) * _RUN, x.shape[1])):
            px, py, pz, found = x[0, n], x[1, n], x[2, n], zero
            for j in range(padded):
                squared = (zx[j] - px) ** 2 + (zy[j] - py) ** 2 + (zz[j] - pz) ** 2
                # exp(-squared / 2) as a 16th power, since a call of exp would stop the loop from being vectorised.
                t = min(squared, reach) * f32(-1 / 32)
                e = f32(1) + t * (f32(1) + t * (f32(1 / 2) + t * (f32(1 / 6) + t * f32(1 / 26))))
                e = ((e * e) ** 2) ** 2
                p[j] = e * e * weight[j] * f32(squared < reach)
                found += p[j]
            share = f32(1) / (found + f32(outlier))
            spread += np.float64(found * share) * (px * px + py * py + pz * pz)
            for j in range(padded):
                q = p[j] * share
                bx[j] += q * px
                by[j] += q * py
                bz[j] += q * pz
                nu[j] += q
        for j in range(count):
            sums[0, near[j]] += bx[j]
            sums[1, near[j]] += by[j]
            sums[2, near[j]] += bz[j]
            sums[3, near[j]] += nu[j]
    return spread


def match_truncated(
    x: Array, z: Array, log_alpha: Array, sigma: Array, log_outlier: Array, precision: Array
) -> Matches:
    sums, spread = np.zeros((len(x), 4, z.shape[2])), np.empty_like(sigma)
    x, z = np.ascontiguousarray(x / sigma, f32), np.ascontiguousarray(z / sigma, f32)
    alpha, outlier = np.exp(log_alpha.astype(f32)), np.maximum(np.exp(log_outlier), 1e-20)
    for pair in range(len(x)):
        spread[pair] = _match(x[pair], z[pair], alpha[pair, 0], outlier[pair].item(), sums[pair])
    return Matches(sums[:, 3:] + 1e-20, sums[:, :3] * sigma, spread * sigma**2)
