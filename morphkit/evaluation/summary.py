"""What the report needs to know of a dataset, beyond the table of results."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from morphkit.evaluation.results import Group, Result
from morphkit.files import write_bytes
from morphkit.metrics.thinning import BEST_KEPT, exact_fmr_percent, fmr_error_bound
from morphkit.study.detector_scores import DetectorRun
from morphkit.study.plan import Scenario
from morphkit.study.templates import System

Points = list[list[float]]
"""The x and y of each point of a curve."""

Notes = dict[str, str]
"""Why a metric is empty, by the metric's name."""


class Curves(BaseModel):
    """What the plots show of one system in one scenario. Scores are the system's own."""

    system: str
    scenario: Scenario
    higher_is_match: bool
    threshold: float | None
    det: Points  # FMR and FNMR
    mmpmr: dict[str, Points]  # FMR and ProdAvg MMPMR, by method
    separation: dict[str, Points] = {}  # BSCER and MACER of mated against morph scores, by method
    edges: list[float]  # of the histograms' bins
    counts: dict[str, list[int]]  # the histograms of mated scores, non-mated ones, and each method's


class GalleryMorph(BaseModel):
    method: str
    rank: str  # strongest or weakest
    subjects: list[str]
    files: list[str | None]  # the first contributor's, the morph's and the second contributor's
    scores: list[float]  # the best against each contributor's probes


class DetectorCurve(BaseModel):
    training: str
    medium: str
    det: Points  # BSCER and MACER


class DetectorSummary(BaseModel):
    run: DetectorRun
    unwarped: list[str]  # the media that have no warped bona fides
    notes: Notes = {}
    curves: list[DetectorCurve] = []


Question = Literal["media", "methods", "systems", "groups"]


class Difference(BaseModel):
    """A paired difference that a finding may state."""

    question: Question
    row: Result  # its interval allows for the number of differences that answer the same question
    base: str  # the medium, method, system or group that it is the difference from
    subjects: int
    group: Group | None = None


class FalseMatches(BaseModel):
    """A group that supplies most of a system's digital false matches, and far more than its share."""

    system: str
    group: Group
    count: int
    total: int
    largest: str  # the attribute's group that has the most subjects


class Summary(BaseModel):
    subjects: int
    references: int
    probes: int
    controls: list[str]  # the methods that make no morphs
    bounds: list[str] = []  # those among them that have rates but no images, and show the most that a morph can do
    systems: dict[str, System]
    extractors: dict[str, System]
    groups: dict[str, list[str]]  # the systems that G-MAP and MAP take together
    lead: str  # the system that ranks the gallery and guards the gate
    headline: str = "prodavg_mmpmr"  # the metric in which the findings compare methods and systems
    fixed_thresholds: dict[str, float] = {}  # of the systems whose threshold is given, and not set for an FMR
    rejecting: list[str] = []  # the systems that reject most of their own users
    judged: list[str] = []  # the systems that the findings compare
    matched_on: list[str] = []  # the attributes in which every morph's contributors agree
    differences: list[Difference] = []
    false_matches: list[FalseMatches] = []
    pending: dict[str, int] = {}  # the systems whose scores have not come yet, and their numbers of comparisons
    most_thinned: int = 0  # the most non-mated scores of one system and scenario, if they were too many to keep
    export_notes: list[str] = []  # how the exported scores differ from the usual files
    notes: Notes = {}
    curves: list[Curves] = []
    gallery: list[GalleryMorph] = []
    detectors: dict[str, DetectorSummary] = {}

    @property
    def thinning_note(self) -> str:
        """What is approximate because non-mated scores were thinned; empty if nothing is."""
        if not (count := self.most_thinned):
            return ""
        return (
            f"Of {count:,} non-mated scores, the best {BEST_KEPT:,} are kept and the others are thinned. Figures at "
            f"an FMR under about {exact_fmr_percent(count):.2g}% are exact. A higher FMR may be up to "
            f"{fmr_error_bound(count):g} points too high, a higher EER may be off by that plus one mated score, "
            "and their intervals are slightly wide."
        )

    def write(self, folder: Path) -> None:
        write_bytes(folder / "summary.json", self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / "summary.json").read_bytes())
