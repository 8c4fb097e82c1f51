"""Morphs by non-rigid registration (Singh and Ramachandra, "3D face morphing attack generation", 2024)."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from morphkit.clouds import Array, Cloud, to_bytes
from morphkit.errors import SampleError
from morphkit.faces.detect import FindsFaces
from morphkit.morph3d import Morph
from morphkit.morph3d.guidance import guided
from morphkit.morph3d.overlap import covered_by
from morphkit.registration.bcpd import prepare_pair, solve
from morphkit.registration.options import Level, Options
from morphkit.registration.problem import Fit, Problem
from morphkit.registration.steps import similarity

# The faces are in place already, so sigma starts small: the cut edges, which say nothing, then pull on little.
_LEVELS = (Level(1200, 0.06, 12, gram_every=3, stiffness=20, modes=32), Level(4000, 0, 9, gram_every=5, stiffness=0.5))
_PATIENT_LEVELS = (_LEVELS[0], Level(4000, 0, 30, gram_every=5, stiffness=0.5))
_START_GAMMA = 0.1
_LEAST_OVERLAP = 0.4
_NEIGHBOURS = 4
_FARTHEST_MATCH_MM = 6.0
_WORST_RESIDUAL_MM = 1.5


def nearest_places(target: Cloud, moved: Array) -> Cloud:
    """The target's position and colour nearest to each point."""
    distances, nearest = KDTree(target.points, balanced_tree=False, compact_nodes=False).query(moved, _NEIGHBOURS)
    weights = 1 / (distances**2 + 0.01)
    weights = (weights / weights.sum(1, keepdims=True))[:, None]
    colours = None if target.colours is None else to_bytes((weights @ target.colours[nearest])[:, 0])
    return Cloud((weights @ target.points[nearest])[:, 0], colours)


class MidwayMorpher(FindsFaces):
    """The default 3D morph: BCPD and colour say which points correspond, and their places and colours are blended."""

    literal: ClassVar[bool] = False

    alpha: float = Field(0.5, ge=0, le=1)
    lam: float = Field(1000, gt=0)
    beta: float = Field(0.7, gt=0)
    omega: float = Field(0.05, ge=0, lt=1)
    guide: Literal["colour", "shape"] = "colour"  # with colour, landmarks and texture refine what BCPD finds
    device: Literal["cpu", "cuda"] = "cpu"

    @property
    def options(self) -> Options:
        return Options(lam=self.lam, beta=self.beta, omega=self.omega, gamma=_START_GAMMA, norm="x", levels=_LEVELS)

    def problem(self, a: Cloud, b: Cloud) -> Problem:
        """What BCPD is to solve. It matches mass to mass, so both faces are cut to the region that they share."""
        source, target = a.points[covered_by(b, a.points)], b.points[covered_by(a, b.points)]
        if max(len(source) / len(a), len(target) / len(b)) < _LEAST_OVERLAP:
            raise SampleError("the two scans show too little of the same part of the face")
        return prepare_pair(source, target, self.options)

    def register(self, problems: list[Problem]) -> list[Fit]:
        """Each pair's fit. The few that have not settled in the usual number of updates get more."""
        fits = solve(problems, self.options, "cuda" if self.device == "cuda" else None)
        patient = replace(self.options, levels=_PATIENT_LEVELS)
        return [
            fit if fit.converged else solve([problem], patient, None)[0]
            for problem, fit in zip(problems, fits, strict=True)
        ]

    def corresponding(self, a: Cloud, b: Cloud, fit: Fit) -> tuple[Array, bool]:
        """Where each of a's points lies on b, and whether colour helped to say so."""
        moved = fit.move(a.points)
        slid = guided(a, b, fit, moved, self.landmarks) if self.guide == "colour" else None
        return (moved, False) if slid is None else (slid, True)

    def blend(self, a: Cloud, b: Cloud, fit: Fit) -> Morph:
        if not fit.converged:
            raise SampleError(f"the registration did not converge (sigma {fit.sigma:.3f} after {fit.updates} updates)")
        moved, by_colour = self.corresponding(a, b, fit)
        shared = covered_by(b, moved)
        a, moved = a.select(shared), moved[shared]
        second = nearest_places(b, moved)
        matched, gaps = second.points, np.linalg.norm(second.points - moved, axis=1)
        if not (residual := float(gaps.mean())) < _WORST_RESIDUAL_MM:
            raise SampleError(f"the registration did not converge ({residual:.1f} mm from the second face)")
        _, [rotation], [shift] = similarity(np.ones((1, 1, len(a))), matched.T[None], a.points.T[None], scaled=False)
        first = (moved - shift.T) @ rotation if self.literal else a.points
        points = first + self.alpha * ((matched - shift.T) @ rotation - first)
        near = gaps < _FARTHEST_MATCH_MM
        quality = {
            "registration_residual_mm": residual,
            "registration_updates": fit.updates,
            "guided_by_colour": 100.0 * by_colour,
        }
        if a.colours is None or second.colours is None:
            return Morph(points[near], None, quality)
        colours = to_bytes((1 - self.alpha) * a.colours + self.alpha * second.colours)
        return Morph(points[near], colours[near], quality)

    def morph(self, a: Cloud, b: Cloud) -> Morph:
        return self.blend(a, b, *self.register([self.problem(a, b)]))


class LiteralMorpher(MidwayMorpher):
    """The 3D morph as the article's equations 1 to 3 give it. It has the second face's shape."""

    literal: ClassVar[bool] = True

    guide: Literal["shape"] = "shape"
