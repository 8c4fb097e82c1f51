"""BCPD's parameters. Lengths are in units of a cloud's RMS per coordinate, about 50 mm for a head."""

import math
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, Self

from morphkit.errors import MorphkitError, suggestion

_REFERENCE_DEFAULTS: dict[str, Any] = {"lam": 2.0, "beta": 2.0, "omega": 0.0, "gamma": 1.0}


class Level(NamedTuple):
    """A stretch of the fast form on one sample of each cloud."""

    points: int
    until_sigma: float
    most_updates: int
    gram_every: int = 1  # updates that share one Gram matrix in step b
    stiffness: float = 1  # multiplies lam
    modes: int | None = None  # use only the kernel's smoothest eigenfunctions; never fewer than the level before


# Stiff and smooth while points can still slide along the surface; supple once sigma holds them in place.
_COARSE_TO_FINE = (
    Level(440, 0.145, 30, gram_every=3, stiffness=0.8, modes=10),
    Level(1450, 0.054, 16, gram_every=4, stiffness=2.5, modes=32),
    Level(4500, 0, 5, gram_every=5, stiffness=0.16),
)


@dataclass(frozen=True)
class Options:
    exact: bool = False  # every point, a full-rank kernel and all matches, in float64
    lam: float = 1000.0  # stiffness; in the fast form, per 5,000 target points
    beta: float = 0.75  # the kernel's width
    omega: float = 0.001  # the chance that a target point is an outlier
    gamma: float = 1.8  # multiplies the starting sigma
    kappa: float = math.inf  # how evenly the source points share the target
    norm: Literal["e", "x", "y"] = "e"  # normalise each cloud on its own, or both by the target or the source
    transform: Literal["srn", "rn", "n", "sr", "r"] = "srn"  # scale, rotation and translation, non-rigid
    tol: float = 1e-4
    min_iter: int = 30  # exact form only
    max_iter: int = 500
    rank: int = 90  # fast form only
    levels: tuple[Level, ...] = _COARSE_TO_FINE

    def __post_init__(self) -> None:
        for name in ("lam", "beta", "gamma", "kappa", "tol", "max_iter", "rank"):
            if not getattr(self, name) > 0:
                raise MorphkitError(f"{name} must be above 0, not {getattr(self, name)}")
        if not 0 <= self.omega < 1:
            raise MorphkitError(f"omega must be from 0 to under 1, not {self.omega}")
        if self.norm not in ("e", "x", "y") or self.transform not in ("srn", "rn", "n", "sr", "r"):
            raise MorphkitError("norm must be e, x or y, and transform srn, rn, n, sr or r")

    @classmethod
    def of(cls, **given: Any) -> Self:
        """The options from keyword arguments.

        With `exact=True`, those not given have the defaults of Hirose's program.
        """
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise MorphkitError(f"unknown option '{unknown[0]}'; {suggestion(unknown[0], known)}")
        defaults = _REFERENCE_DEFAULTS if given.get("exact") else {}
        return cls(**defaults | given)
