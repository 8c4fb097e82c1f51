"""What a detector is shown, and the names of what it is trained on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from morphkit.errors import MorphkitError
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.params import DetectionSettings
from morphkit.study.plan import ComparisonPlan

MAX_IMAGES = 250_000
MAX_TRIALS = 1_000_000
WARPED = "bona_fide-warped"  # no method can have this name
PRETRAINED = "pretrained"
UNWARPED = "_unwarped"  # ends the name of a rate without warped bona fides

Documents = Mapping[tuple[str, str], list[tuple[IndexEntry, Path]]]
"""The images that a passport might hold, by medium and set."""


class Trial(NamedTuple):
    medium: str
    set: str  # bona_fide, bona_fide-warped or a method
    name: str
    subject: str
    partner: str  # the other contributor, or whose shape a bona fide was warped towards
    live: str = ""  # the probe, for a differential detector

    @property
    def is_morph(self) -> bool:
        return self.set not in (BONA_FIDE, WARPED)


class Training(NamedTuple):
    """What a detector is trained on.

    Written as `digital`, `digital+simulated` with augmentation, or `digital:landmark` for one method alone.
    """

    media: tuple[str, ...]
    method: str = ""

    def __str__(self) -> str:
        return "+".join(self.media) + (f":{self.method}" if self.method else "")

    @classmethod
    def parse(cls, text: str) -> Self:
        media, _, method = text.partition(":")
        return cls(tuple(media.split("+")), method)

    @property
    def plain(self) -> "Training":
        """The same without augmentation."""
        return Training(self.media[:1], self.method)

    def includes(self, trial: Trial) -> bool:
        return trial.medium in self.media and (not trial.is_morph or self.method in ("", trial.set))


def system_name(detector: str, training: Training | str) -> str:
    return f"{detector}@{training}"


def default_training(trainings: list[str]) -> str:
    """The training to deploy, chosen by rule and never by its scores: on all methods, and augmented if any is."""
    return next((name for name in trainings if name.startswith(f"{DIGITAL}+") and ":" not in name), trainings[0])


def morph_methods(plan: ComparisonPlan, medium: str = DIGITAL) -> list[str]:
    found = plan.methods_in((medium, DIGITAL))
    return [method for method in found if method not in plan.controls]


def tested_media(plan: ComparisonPlan) -> list[str]:
    return [medium for medium in (DIGITAL, *plan.media) if morph_methods(plan, medium)]


def plan_trainings(plan: ComparisonPlan, settings: DetectionSettings, simulations: list[str]) -> list[Training]:
    """The trainings: each medium, each method on digital images, and each of those augmented unless it is simulated."""
    media, methods = tested_media(plan), morph_methods(plan)
    plain = [Training((medium,)) for medium in media]
    plain += [Training((DIGITAL,), method) for method in methods if len(methods) > 1]
    extra = [name for name in media if name in simulations and (settings.augment is None or name in settings.augment)]
    real = [each for each in plain if extra and each.media[0] not in simulations]
    return plain + [Training((*each.media, *extra), each.method) for each in real]


def plan_trials(documents: Documents, lives: list[tuple[IndexEntry, Path]]) -> list[tuple[Trial, tuple[Path, ...]]]:
    """The trials: each document alone or, given `lives`, with each probe of each person whose face it shows."""
    probes: dict[str, list[tuple[IndexEntry, Path]]] = {}
    for live in lives:
        probes.setdefault(live[0].subject, []).append(live)

    def trials() -> Iterator[tuple[Trial, tuple[Path, ...]]]:
        for (medium, name), images in documents.items():
            for entry, file in images:
                trial = Trial(medium, name, entry.name, entry.subject, entry.partner)
                if not lives:
                    yield trial, (file,)
                for subject in (entry.subject, entry.partner)[: 1 + trial.is_morph]:
                    for probe, live in probes.get(subject, ()):
                        yield trial._replace(live=probe.name), (file, live)

    if (count := sum(map(len, documents.values()))) > MAX_IMAGES:
        raise MorphkitError(f"{count:,} images are past a detector's limit of {MAX_IMAGES:,}; sample fewer pairs")
    planned = [each for _, each in zip(range(MAX_TRIALS + 1), trials(), strict=False)]
    if len(planned) > MAX_TRIALS:
        raise MorphkitError(f"past a detector's limit of {MAX_TRIALS:,} comparisons; use fewer pairs or probes")
    return planned
