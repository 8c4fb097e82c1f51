"""A seeded population of synthetic heads, captured as a scanner would capture them."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from morphkit.cache import digest
from morphkit.clouds import Array, Cloud, Mesh
from morphkit.datasets.base import Role, Sample
from morphkit.datasets.clouds import CloudDataset, Group
from morphkit.faces3d import ict

_POPULATION = 1  # added to each seed, so that it never equals the shorter seed of a training head
_ROLES: tuple[Role, ...] = ("reference", "probe")
_NEUTRAL = np.zeros(2)
_LEAST_EXPRESSION, _MOST_EXPRESSION = (0.5, 0), (1.1, 0.15)  # a probe's smile and open jaw


class Heads(CloudDataset):
    curated: ClassVar[bool] = True
    label: ClassVar[str] = "synthetic: the heads are drawn from a model, and are not people"

    subjects: int = Field(102, ge=2, le=4000)
    probes: int = Field(1, ge=1, le=20)
    seed: int = Field(0, ge=0)
    scored_on: tuple[Group, ...] = Field(("depth",), min_length=1)
    restricted: bool = False

    @property
    def credit(self) -> str:  # type: ignore[override]
        return ict.CREDIT if self.head_model == "ict" else ""

    def model_post_init(self, _context: object) -> None:
        if "colour" in self.scored_on:
            raise ValueError("all synthetic heads have the same colours, so they can be scored only on depth")

    def samples(self) -> list[Sample]:
        self.head()  # fetched once here, and not by every worker
        return [
            Sample(f"h{number}", f"h{number}_{capture}", Path(), "probe" if capture else "reference")
            for number in range(1, self.subjects + 1)
            for capture in range(self.probes + 1)
        ]

    def _rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *name.encode(), _POPULATION])

    def _identity(self, subject: str) -> Array:
        return self._rng(subject).standard_normal(len(self.head().identity))

    def _prepared(self, mesh: Mesh) -> Cloud:
        from morphkit.faces3d.pose import IN_PLACE
        from morphkit.faces3d.prepare import prepare_face

        return prepare_face(mesh, spacing=self.spacing, pose=IN_PLACE).cloud

    def key(self, sample: Sample) -> str:
        return digest(self.spacing, self.head_model, self.seed, sample.name)

    def face(self, sample: Sample) -> Cloud:
        """One capture. A reference is neutral, and a probe smiles."""
        from morphkit.faces3d.paint import painted_head
        from morphkit.faces3d.scanner import range_scan

        rng = self._rng(sample.name)
        expression = rng.uniform(_LEAST_EXPRESSION, _MOST_EXPRESSION) if sample.role == "probe" else _NEUTRAL
        head = painted_head(self.head(), self._identity(sample.subject), expression)
        return self._prepared(range_scan(head, self.spacing, rng))

    def training_captures(self, number: int) -> list[Cloud]:
        """A neutral and a smiling capture of a head that is not among the subjects."""
        subject = f"training{number}"
        return [self.face(Sample(subject, f"{subject}_{role}", Path(), role)) for role in _ROLES]

    def true_blend(self, first: str, second: str, alpha: float) -> Cloud:
        from morphkit.faces3d.paint import painted_head
        from morphkit.faces3d.scanner import flawless_scan

        identity = (1 - alpha) * self._identity(first) + alpha * self._identity(second)
        return self._prepared(flawless_scan(painted_head(self.head(), identity, _NEUTRAL), self.spacing))
