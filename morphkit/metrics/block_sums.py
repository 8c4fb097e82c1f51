"""The inner loops of a tally with draws. Its scores are sorted, and cut into blocks of one size.

`owners` is scores x k, and indexes the rows of `counts`, which is subjects x draws. The last row of `counts` holds
ones, so that an owner of -1 changes no weight. All sums are of whole numbers, and so exact.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@numba.njit(cache=True, nogil=True)
def weights_below(owners: Array, weights: Array, counts: Array, size: int) -> NDArray[np.float64]:
    """Blocks x draws: the weight below each block's start. The last row is the total."""
    blocks, draws = -(-len(owners) // size), counts.shape[1]
    below, product = np.zeros((blocks + 1, draws)), np.empty(draws, np.int32)
    for block in range(blocks):
        sums = below[block + 1]
        sums += below[block]
        for at in range(block * size, min((block + 1) * size, len(owners))):
            weight, first = weights[at], counts[owners[at, 0]]
            second = counts[owners[at, 1] if owners.shape[1] > 1 else -1]
            if owners.shape[1] <= 2:
                for draw in range(draws):
                    sums[draw] += weight * np.int32(first[draw] * second[draw])
                continue
            product[:] = 1
            for owner in owners[at]:
                product *= counts[owner]
            sums += weight * product
    return below


@numba.njit(cache=True, nogil=True, inline="always")
def _weight(owners: Array, weights: Array, counts: Array, at: int, draw: int) -> float:
    weight = weights[at]
    for column in range(owners.shape[1]):
        weight *= counts[owners[at, column], draw]
    return weight


@numba.njit(cache=True, nogil=True)
def weight_under(owners: Array, weights: Array, counts: Array, size: int, below: Array, ranks: Array) -> Array:
    """In each draw, the weight of the scores under that draw's rank."""
    found = np.empty(len(ranks), np.int64)
    for draw, rank in enumerate(ranks):
        total = below[rank // size, draw]
        for at in range(rank - rank % size, rank):
            total += _weight(owners, weights, counts, at, draw)
        found[draw] = total
    return found


@numba.njit(cache=True, nogil=True)
def rank_reaching(owners: Array, weights: Array, counts: Array, size: int, below: Array, needed: Array) -> Array:
    """In each draw, the rank of the first score with which the weight so far reaches that draw's need."""
    found = np.empty(len(needed), np.int64)
    for draw, need in enumerate(needed):
        block, past = 0, len(below) - 1
        while past - block > 1:
            middle = (block + past) // 2
            block, past = (middle, past) if below[middle, draw] < need else (block, middle)
        at, total = block * size, below[block, draw]
        while at < len(owners) - 1 and (total := total + _weight(owners, weights, counts, at, draw)) < need:
            at += 1
        found[draw] = at
    return found
