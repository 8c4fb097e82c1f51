"""Long work in batches that shrink to fit the GPU's memory."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray

from morphkit.errors import MorphkitError

Item = TypeVar("Item")


def in_batches(work: Callable[[list[Item]], NDArray[Any]], items: Sequence[Item], size: int) -> Iterator[NDArray[Any]]:
    """Each item's row of `work(batch)`, as soon as its batch is done. The batch is halved when memory runs out.

    A short batch is filled up, since kernels round by the batch's size: resumed work gives the same bits.
    """
    done = 0
    while done < len(items):
        batch = list(items[done : done + size])
        try:
            with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
                rows = work(batch + batch[-1:] * (size - len(batch)))
        except torch.OutOfMemoryError:
            if size == 1:
                raise MorphkitError(
                    "the GPU has too little free memory for one image; set MORPHKIT_DEVICE=cpu"
                ) from None
            size //= 2
            logging.getLogger(__name__).warning("The GPU ran out of memory; going on with batches of %d", size)
        else:
            yield from rows[: len(batch)]
            done += len(batch)
