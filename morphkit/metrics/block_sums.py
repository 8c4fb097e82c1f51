"""The inner loops of a tally with draws. Its scores are sorted, and cut into blocks of one size.

`owners` is scores x k, and indexes the rows of `counts`, which is subjects x draws. The last row of `counts` holds
ones, so that an owner of -1 changes no weight. All sums are of whole numbers, and so exact.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@numba.njit(cache=True, nogil=True, inline="always")
def _times(owners: Array, counts: Array, at: int, draw: int) -> float:
    """How many times a draw takes a score."""
    times = 1.0
    for column in range(owners.shape[1]):
        times *= counts[owners[at, column], draw]
    return times


@numba.njit(cache=True, nogil=True)
def weights_below(owners: Array, weights: Array, counts: Array, size: int) -> NDArray[np.float64]:
    """Blocks x draws: the weight below each block's start. The last row is the total."""
    blocks, draws = -(-len(owners) // size), counts.shape[1]
    below, run = np.zeros((blocks + 1, draws)), np.zeros(draws, np.uint32)
    for block in range(blocks):
        sums, end = below[block + 1], min((block + 1) * size, len(owners))
        sums += below[block]
        for at in range(block * size, end):
            if owners.shape[1] <= 2:
                first, second = counts[owners[at, 0]], counts[owners[at, 1] if owners.shape[1] > 1 else -1]
                for draw in range(draws):
                    run[draw] += np.uint16(first[draw] * second[draw])
            else:
                for draw in range(draws):
                    run[draw] += np.uint32(_times(owners, counts, at, draw))
            # Neighbours of one weight are summed as small integers, which is twice as fast.
            if at + 1 == end or weights[at + 1] != weights[at]:
                weight = weights[at]
                for draw in range(draws):
                    sums[draw] += weight * run[draw]
                    run[draw] = 0
    return below


@numba.njit(cache=True, nogil=True)
def weight_under(owners: Array, weights: Array, counts: Array, size: int, below: Array, ranks: Array) -> Array:
    """In each draw, the weight of the scores under that draw's rank."""
    found = np.empty(len(ranks), np.int64)
    for draw, rank in enumerate(ranks):
        total = below[rank // size, draw]
        for at in range(rank - rank % size, rank):
            total += weights[at] * _times(owners, counts, at, draw)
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
        while at < len(owners) - 1 and (total := total + weights[at] * _times(owners, counts, at, draw)) < need:
            at += 1
        found[draw] = at
    return found
