"""Batches of one fixed size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def padded(items: Sequence[NDArray[Any]] | NDArray[Any], size: int) -> NDArray[Any]:
    """The items as a batch of `size`, filled up with copies of the last one.

    A library chooses its kernels by the batch's size, and they round differently. With a fixed size, an item's output
    is the same to the last bit however the work is split or resumed.
    """
    items = np.asarray(items)
    batch = np.zeros((size, *items.shape[1:]), items.dtype)
    if len(items):
        batch[: len(items)], batch[len(items) :] = items, items[-1]
    return batch
