"""BCPD's loop: a batch of pairs, updated in step from the coarsest level to the finest."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from morphkit.registration import steps
from morphkit.registration.options import Level, Options
from morphkit.registration.problem import MAX_EXACT_POINTS, Fit, Problem
from morphkit.registration.sampling import gaussian, stratified
from morphkit.registration.steps import Array, Matches, State, like

Send = Callable[[Array], Array]
"""Puts a NumPy array where the updates run."""

_LAM_POINTS = 5000
# The fast form's last level is short. Sigma must have all but stopped by then, and not at a stall.
_SETTLED = 0.08
_STALLED_SIGMA = 0.15
_EXACT_FIT_SIGMA = 0.01  # below this, points sit on their matches and sigma only races to 0


def levels_of(options: Options) -> list[Level]:
    return [Level(MAX_EXACT_POINTS, 0, options.max_iter)] if options.exact else [Level(*at) for at in options.levels]


class _Batch:
    """Several registrations that advance together.

    Every array has a pair on its first axis. A pair that has finished a level waits for the others.
    """

    def __init__(self, problems: Sequence[Problem], options: Options, send: Send) -> None:
        self.problems, self.options, self.send = problems, options, send
        self.anchors = self._stack(each.anchors for each in problems)
        self.whitener = self._stack(each.whitener for each in problems)
        self.volume = self._stack(each.volume for each in problems)
        sigma = self._stack(each.sigma for each in problems)
        self.xp = steps.library(sigma)
        self.state = State(
            scale=self.xp.ones_like(sigma),
            rotation=self._stack(np.eye(3) for _ in problems),
            translation=self._stack(np.zeros((3, 1)) for _ in problems),
            coefficients=self._stack(np.zeros((3, 0)) for _ in problems),
            sigma=sigma,
        )
        self.updates, self.change, self.inliers = (self.xp.zeros_like(sigma) for _ in range(3))

    def _stack(self, parts: Iterable[Any]) -> Array:
        return self.send(np.stack([np.atleast_2d(part) for part in parts]))

    def _features(self, y: Array, count: int | None) -> Array:
        """The kernel's smoothest modes at y. Those that are new to the state start with coefficients of 0."""
        modes, known = self.whitener[:, :count], self.state.coefficients
        added = self._stack(np.zeros((3, modes.shape[1] - known.shape[2])) for _ in self.problems)
        self.state = self.state._replace(coefficients=self.xp.concat([known, added], axis=2))
        modes = like(modes, self.anchors)
        features = self.xp.empty((*modes.shape[:2], y.shape[2]), dtype=modes.dtype, device=modes.device)
        for part in steps.stretches(y):
            features[..., part] = modes @ gaussian(self.anchors, y[..., part], self.options.beta)
        return features

    def _unfinished(self, level: Level) -> Array:
        return (self.state.sigma >= level.until_sigma) & (self.updates < self.options.max_iter)

    def _accept(self, new: State, inliers: Array, active: Array) -> Array:
        """Keep an update for the active pairs, but not for one in which nothing matched. Returns those that took it."""
        where, sound = self.xp.where, active & (new.sigma > 0) & (new.scale > 0)
        self.updates += active
        self.inliers = where(active, inliers, self.inliers)
        self.change = where(sound, abs(new.sigma - self.state.sigma), self.change)
        if not sound.all():
            new = State._make(where(sound, now, before) for now, before in zip(new, self.state, strict=True))
        self.state = new
        return sound

    def run(self, level: Level, match: Callable[..., Matches]) -> None:
        options = self.options
        y = self._stack(stratified(each.y, level.points) for each in self.problems)
        x = self._stack(stratified(each.x, level.points) for each in self.problems)
        features = self._features(y, level.modes)
        z = steps.placed(self.state, steps.displaced(self.state.coefficients, y, features))
        log_alpha = self.xp.full_like(y[:, :1], -math.log(y.shape[2]))
        lam = options.lam if options.exact else options.lam * level.stiffness * x.shape[2] / _LAM_POINTS
        active = self._unfinished(level)
        for k in range(level.most_updates):
            if not active.any():
                break
            log_outlier = steps.outlier_log_odds(self.state.sigma, self.volume, options.omega)
            self.matches = matches = match(x, z, log_alpha, self.state.sigma, log_outlier, features)
            if k % level.gram_every == 0:
                gram = steps.curvature(matches.nu, features)
            new, z = steps.update(self.state, matches, y, z, features, gram, lam, options)
            if math.isfinite(options.kappa):
                log_alpha = steps.log_weights(matches.nu, options.kappa)
            active = self._accept(new, steps.total(matches.nu) / x.shape[2], active) & self._unfinished(level)
            if not options.exact or k > options.min_iter:
                active &= (self.state.sigma >= options.tol) & (self.change >= options.tol)

    def _converged(self) -> Array:
        sigma, tol = self.state.sigma, self.options.tol
        tolerance = tol if self.options.exact else (_SETTLED * sigma).clip(min=tol)
        settled = (self.change < tolerance) | (sigma < max(tol, _EXACT_FIT_SIGMA))
        return settled & (sigma < _STALLED_SIGMA) & (self.inliers > 0.5)

    def _fetch(self, array: Array) -> Array:
        return array if self.xp is np else array.cpu().numpy()

    def fits(self) -> list[Fit]:
        of_anchors = self.state.coefficients @ self.whitener[:, : self.state.coefficients.shape[2]]
        state = State._make(map(self._fetch, self.state._replace(coefficients=of_anchors)))
        updates, converged, inliers = map(self._fetch, (self.updates, self._converged(), self.inliers))
        matched = self._fetch(self.matches.b / self.matches.nu) if self.options.exact else None
        return [
            Fit(
                sigma=state.sigma[at].item(),
                updates=int(updates[at].item()),
                converged=converged[at].item(),
                inliers=inliers[at].item(),
                matched=None if matched is None else problem.x_frame.leave(matched[at]).T,
                _state=State._make(part[at] for part in state),
                _anchors=problem.anchors,
                _beta=self.options.beta,
                _source=problem.y_frame,
                _target=problem.x_frame,
            )
            for at, problem in enumerate(self.problems)
        ]


def run_updates(problems: Sequence[Problem], options: Options, send: Send, match: Callable[..., Matches]) -> list[Fit]:
    """The fits of pairs whose samples have equal sizes. `match` is step a."""
    batch = _Batch(problems, options, send)
    for level in levels_of(options):
        batch.run(level, match)
    return batch.fits()
