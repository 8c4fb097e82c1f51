"""Running BCPD: on one pair, or on many at once."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from morphkit.errors import MorphkitError
from morphkit.registration import steps
from morphkit.registration.dense import match_dense
from morphkit.registration.options import Level, Options
from morphkit.registration.problem import MAX_EXACT_POINTS, Fit, Problem
from morphkit.registration.sampling import gaussian, stratified
from morphkit.registration.steps import Array, State, like

_LAM_POINTS = 5000
_PAIRS_AT_ONCE = 256
# The fast form's last level is short. Sigma must have all but stopped by then, and not at a stall.
_SETTLED = 0.08
_STALLED_SIGMA = 0.15
_EXACT_FIT_SIGMA = 0.01  # below this, points sit on their matches and sigma only races to 0


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _levels(options: Options) -> list[Level]:
    return [Level(MAX_EXACT_POINTS, 0, options.max_iter)] if options.exact else [Level(*at) for at in options.levels]


def _solve(problems: Sequence[Problem], options: Options, send: Callable[[Array], Array], match: Any) -> list[Fit]:
    """Pairs whose samples have equal sizes, in step. A pair that has finished a level waits for the others."""

    def stack(parts: Iterable[Any]) -> Array:
        return send(np.stack([np.atleast_2d(part) for part in parts]))

    anchors, whitener = stack(each.anchors for each in problems), stack(each.whitener for each in problems)
    volume, sigma = stack(each.volume for each in problems), stack(each.sigma for each in problems)
    xp, count = steps.library(sigma), len(problems)
    start = (np.ones((1, 1)), np.eye(3), np.zeros((3, 1)), np.zeros((3, 0)))
    state = State._make([*(stack([part] * count) for part in start), sigma])
    updates, change, inliers = (xp.zeros_like(sigma) for _ in range(3))
    for level in _levels(options):
        y = stack(stratified(each.y, level.points) for each in problems)
        x = stack(stratified(each.x, level.points) for each in problems)
        modes = whitener[:, : level.modes]
        features = like(modes, anchors) @ gaussian(anchors, y, options.beta)
        added = xp.zeros_like(modes[:, state.coefficients.shape[2] :, :1]).mT
        state = state._replace(coefficients=xp.concat([state.coefficients, xp.tile(added, (1, 3, 1))], axis=2))
        z = steps.placed(state, steps.displaced(state.coefficients, y, features))
        log_alpha = xp.full_like(y[:, :1], -math.log(y.shape[2]))
        lam = options.lam if options.exact else options.lam * level.stiffness * x.shape[2] / _LAM_POINTS
        active = (state.sigma >= level.until_sigma) & (updates < options.max_iter)
        for k in range(level.most_updates):
            if not active.any():
                break
            log_outlier = steps.outlier_log_odds(state.sigma, volume, options.omega)
            matches = match(x, z, log_alpha, state.sigma, log_outlier, features)
            if k % level.gram_every == 0:
                gram = steps.curvature(matches.nu, features)
            new, z = steps.update(state, matches, y, z, features, gram, lam, options)
            if math.isfinite(options.kappa):
                log_alpha = steps.log_weights(matches.nu, options.kappa)
            inliers = xp.where(active, steps.total(matches.nu) / x.shape[2], inliers)
            sound = active & (new.sigma > 0) & (new.scale > 0)  # not if nothing matched
            change = xp.where(sound, abs(new.sigma - state.sigma), change)
            state = State._make(xp.where(sound, now, before) for now, before in zip(new, state, strict=True))
            updates += active
            active = sound & (state.sigma >= level.until_sigma) & (updates < options.max_iter)
            if not options.exact or k > options.min_iter:
                active &= (state.sigma >= options.tol) & (change >= options.tol)
    tolerance = options.tol if options.exact else (_SETTLED * state.sigma).clip(min=options.tol)
    settled = (change < tolerance) | (state.sigma < max(options.tol, _EXACT_FIT_SIGMA))
    converged = settled & (state.sigma < _STALLED_SIGMA) & (inliers > 0.5)
    state = state._replace(coefficients=state.coefficients @ modes)
    found = [*state, updates, converged, inliers, *([matches.b / matches.nu] if options.exact else [])]
    found = [part if xp is np else part.cpu().numpy() for part in found]
    return [_fit(problem, options, *parts) for problem, *parts in zip(problems, *found, strict=True)]


def _fit(problem: Problem, options: Options, *parts: Array) -> Fit:
    state, (updates, converged, inliers, *matched) = State._make(parts[:5]), parts[5:]
    figures = state.sigma.item(), int(updates.item()), converged.item(), inliers.item()
    x_hat = problem.x_frame.leave(matched[0]).T if matched else None
    return Fit(*figures, x_hat, state, problem.anchors, options.beta, problem.y_frame, problem.x_frame)


def prepare_pair(source: ArrayLike, target: ArrayLike, options: Options) -> Problem:
    with _thread_pools().limit(limits=1, user_api="blas"):
        return Problem(source, target, options)


def solve(problems: Sequence[Problem], options: Options, device: str | None = None) -> list[Fit]:
    """With no `device`, pair by pair in NumPy. With a torch device, in batches."""
    if device is None:
        from morphkit.registration.truncated import match_truncated

        match = match_dense if options.exact else match_truncated
        # The matrices are small: BLAS's threads cost more than they give, and would change the last bits.
        with _thread_pools().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
            return [_solve([problem], options, np.asarray, match)[0] for problem in problems]
    import torch

    if device.startswith("cuda") and not torch.cuda.is_available():
        raise MorphkitError(f"device '{device}' was asked for, but torch finds no CUDA GPU")
    most = max(level.points for level in _levels(options))
    alike: dict[object, list[int]] = {}
    for at, each in enumerate(problems):
        sizes = min(each.y.shape[1], most), min(each.x.shape[1], most)
        alike.setdefault(at if options.exact else sizes, []).append(at)
    fits: dict[int, Fit] = {}
    for group in alike.values():
        for start in range(0, len(group), _PAIRS_AT_ONCE):
            batch = group[start : start + _PAIRS_AT_ONCE]
            found = _solve([problems[at] for at in batch], options, partial(torch.asarray, device=device), match_dense)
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
