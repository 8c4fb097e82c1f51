"""Long work in batches that shrink to fit the GPU's memory."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.networks.padding import padded


@dataclass
class Batches:
    size: int  # halved, for good, when memory runs out

    def map(
        self, work: Callable[[NDArray[Any]], NDArray[Any]], items: Sequence[NDArray[Any]], of: int = 0
    ) -> Iterator[NDArray[Any]]:
        """Each item's row of `work(batch)`, as soon as its batch is done. `of` counts the whole job's items."""
        done = 0
        while done < len(items):
            size = min(self.size, max(of, len(items)))
            batch = list(items[done : done + size])
            try:
                with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
                    rows = work(padded(batch, size))
            except torch.OutOfMemoryError:
                if size == 1:
                    raise MorphkitError("the GPU has too little free memory for even one image") from None
                self.size = size // 2
                logging.getLogger(__name__).warning("The GPU ran out of memory; going on with batches of %d", self.size)
            else:
                yield from rows[: len(batch)]
                done += len(batch)
