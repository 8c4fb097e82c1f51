"""What a detector is shown, and the names of what it is trained on."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

from morphkit.cache import digest
from morphkit.errors import MorphkitError
from morphkit.study.detector_settings import DetectionSettings
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.plan import ComparisonPlan

MAX_IMAGES = 250_000
MAX_TRIALS = 1_000_000
WARPED = "bona_fide-warped"  # no method can have this name
PRETRAINED = "pretrained"
CONDITIONED = "conditions"  # stands for the images under conditions, among a training's media
_WITHOUT = "no-"  # no method's name starts so
UNWARPED = "_unwarped"  # ends the name of a rate without warped bona fides
WORST_CASE = "_worst_case"  # ends the name of the worst rate over the conditions
LEFT_OUT = "_left_out"  # ends the name of a rate on a method that the training lacked

Documents = Mapping[tuple[str, str], list[tuple[IndexEntry, Path]]]
"""The images that a passport might hold, by medium and set."""


class Source(NamedTuple):
    """An image file, and the condition that it is put through."""

    file: Path
    condition: str = ""


Sources = tuple[Source, ...]
"""A document; with a live photo, for a differential detector."""


class Trial(NamedTuple):
    medium: str
    set: str  # bona_fide, bona_fide-warped or a method
    name: str
    subject: str
    partner: str  # the other contributor, or whose shape a bona fide was warped towards
    live: str = ""  # the probe, for a differential detector
    condition: str = ""

    @property
    def training_medium(self) -> str:
        return CONDITIONED if self.condition else self.medium

    @property
    def is_morph(self) -> bool:
        return self.set not in (BONA_FIDE, WARPED)


class Training(NamedTuple):
    """What a detector is trained on.

    Written as `digital`, `digital+simulated` with augmentation, `digital:landmark` for one method alone, or
    `digital:no-landmark` for all others.
    """

    media: tuple[str, ...]
    method: str = ""
    left_out: str = ""

    def __str__(self) -> str:
        methods = _WITHOUT + self.left_out if self.left_out else self.method
        return "+".join(self.media) + (f":{methods}" if methods else "")

    @classmethod
    def parse(cls, text: str) -> Self:
        media, _, method = text.partition(":")
        if method.startswith(_WITHOUT):
            return cls(tuple(media.split("+")), left_out=method.removeprefix(_WITHOUT))
        return cls(tuple(media.split("+")), method)

    @property
    def on_all_methods(self) -> bool:
        return not (self.method or self.left_out)

    @property
    def plain(self) -> "Training":
        """The same without augmentation."""
        return self._replace(media=self.media[:1])

    def has_method(self, method: str) -> bool:
        return self.method in ("", method) and method != self.left_out

    def includes(self, trial: Trial) -> bool:
        return trial.training_medium in self.media and (not trial.is_morph or self.has_method(trial.set))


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


def leaving_each_out(training: Training, plan: ComparisonPlan) -> list[Training]:
    methods = morph_methods(plan)
    return [training._replace(left_out=method) for method in methods if len(methods) > 1]


def plan_trainings(plan: ComparisonPlan, settings: DetectionSettings, simulations: list[str]) -> list[Training]:
    """The trainings of a linear detector.

    They are each medium and each method on digital images; each of those augmented, unless it is simulated; and the
    one to deploy without each method in turn.
    """
    media, methods = tested_media(plan), morph_methods(plan)
    plain = [Training((medium,)) for medium in media]
    plain += [Training((DIGITAL,), method) for method in methods if len(methods) > 1]
    extra = [name for name in media if name in simulations and (settings.augment is None or name in settings.augment)]
    extra += [CONDITIONED] if settings.conditions else []
    real = [each for each in plain if extra and each.media[0] not in simulations]
    augmented = [Training((*each.media, *extra), each.method) for each in real]
    return plain + augmented + leaving_each_out(Training((DIGITAL, *extra)), plan)


def _shown(documents: Documents, settings: DetectionSettings, seed: int) -> Iterator[tuple[Trial, Source]]:
    """Every document as it is, and then a sample of each digital set under each condition."""
    for (medium, name), images in documents.items():
        for entry, file in images:
            yield Trial(medium, name, entry.name, entry.subject, entry.partner), Source(file)
    for (medium, name), images in documents.items():
        if medium == DIGITAL and settings.conditions:
            sample = sorted(images, key=lambda image: digest(seed, image[0].name))[: settings.sample]
            for (entry, file), condition in product(sample, settings.conditions):
                yield (
                    Trial(medium, name, entry.name, entry.subject, entry.partner, "", condition),
                    Source(file, condition),
                )


def plan_trials(
    documents: Documents, lives: list[tuple[IndexEntry, Path]], settings: DetectionSettings, seed: int
) -> list[tuple[Trial, Sources]]:
    """The trials: each document alone or, given `lives`, with each probe of each person whose face it shows."""
    probes: dict[str, list[tuple[IndexEntry, Path]]] = {}
    for live in lives:
        probes.setdefault(live[0].subject, []).append(live)

    def trials() -> Iterator[tuple[Trial, Sources]]:
        for trial, document in _shown(documents, settings, seed):
            if not lives:
                yield trial, (document,)
            for subject in (trial.subject, trial.partner)[: 1 + trial.is_morph]:
                for probe, live in probes.get(subject, ()):
                    yield trial._replace(live=probe.name), (document, Source(live))

    if (count := sum(map(len, documents.values()))) > MAX_IMAGES:
        raise MorphkitError(f"{count:,} images are past a detector's limit of {MAX_IMAGES:,}; sample fewer pairs")
    planned = [each for _, each in zip(range(MAX_TRIALS + 1), trials(), strict=False)]
    if len(planned) > MAX_TRIALS:
        raise MorphkitError(f"past a detector's limit of {MAX_TRIALS:,} comparisons; use fewer pairs or probes")
    return planned
