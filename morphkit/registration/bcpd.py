"""Running BCPD: on one pair, or on many at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from morphkit.errors import MorphkitError
from morphkit.registration.dense import match_dense
from morphkit.registration.options import Options
from morphkit.registration.problem import Fit, Problem
from morphkit.registration.updates import levels_of, run_updates

_PAIRS_AT_ONCE = 256


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def prepare_pair(source: ArrayLike, target: ArrayLike, options: Options) -> Problem:
    with _thread_pools().limit(limits=1, user_api="blas"):
        return Problem(source, target, options)


def solve(problems: Sequence[Problem], options: Options, device: str | None = None) -> list[Fit]:
    """Each problem's fit: pair by pair in NumPy or, with a torch `device`, in batches."""
    if device is None:
        from morphkit.registration.truncated import match_truncated

        match = match_dense if options.exact else match_truncated
        # The matrices are small: BLAS's threads cost more than they give, and would change the last bits.
        with _thread_pools().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
            return [run_updates([problem], options, np.asarray, match)[0] for problem in problems]
    import torch

    if device.startswith("cuda") and not torch.cuda.is_available():
        raise MorphkitError(f"device '{device}' was asked for, but torch finds no CUDA GPU")
    most = max(level.points for level in levels_of(options))
    alike: dict[object, list[int]] = {}
    for at, each in enumerate(problems):
        sizes = min(each.y.shape[1], most), min(each.x.shape[1], most)
        alike.setdefault(at if options.exact else sizes, []).append(at)
    fits: dict[int, Fit] = {}
    for group in alike.values():
        for start in range(0, len(group), _PAIRS_AT_ONCE):
            batch = group[start : start + _PAIRS_AT_ONCE]
            found = run_updates(
                [problems[at] for at in batch], options, partial(torch.asarray, device=device), match_dense
            )
            fits.update(zip(batch, found, strict=True))
    return [fits[at] for at in range(len(problems))]


@dataclass(frozen=True)
class Registration(Fit):
    moved: NDArray[np.float64]  # the source on the target, in the target's units


def register_pairs(
    pairs: Iterable[tuple[ArrayLike, ArrayLike]], *, device: str | None = None, **options: Any
) -> list[Registration]:
    """`register` for many (source, target) pairs. `device="cuda"` runs them in batches on the GPU."""
    settings, pairs = Options.of(**options), list(pairs)
    fits = solve([prepare_pair(source, target, settings) for source, target in pairs], settings, device)
    with _thread_pools().limit(limits=1, user_api="blas"):
        return [Registration(**vars(fit), moved=fit.move(pair[0])) for fit, pair in zip(fits, pairs, strict=True)]


def register(source: ArrayLike, target: ArrayLike, **options: Any) -> Registration:
    """Deform an M x 3 cloud onto an N x 3 one by BCPD. Check `converged` before using `moved`.

    The defaults suit faces that cover the same region, evenly, within about 45 degrees of each other. The options
    are those of `Options`; `exact=True` gives the published algorithm, with the defaults of its author's program.
    """
    return register_pairs([(source, target)], **options)[0]
