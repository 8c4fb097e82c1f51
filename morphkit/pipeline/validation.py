"""What params.yaml must satisfy beyond its schema."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from morphkit.errors import MorphkitError
from morphkit.faces.align import ALIGNMENTS
from morphkit.pipeline.detectors.validation import detection_problems
from morphkit.pipeline.sharing import check_sharing
from morphkit.recognition import Comparator
from morphkit.recognition.command import Command
from morphkit.study.components import Study
from morphkit.study.layout import INPUTS, PARAMS
from morphkit.traits import traits_of


def _path_problem(path: Path) -> str | None:
    if path.is_absolute() or path.parts[:1] != INPUTS.parts or ".." in path.parts:
        return f"{path} is outside {INPUTS}/, where DVC would not see it change; put it there"
    if not path.exists():
        return f"{path} is missing (`morphkit doctor` says where to get it)"
    below = [Path(root, name) for root, folders, _ in os.walk(path) for name in folders]
    for folder in [*path.parents[:-2], path, *below]:
        if folder != INPUTS and folder.is_symlink() and folder.is_dir():
            return (
                f"{folder} links to a folder, and DVC does not follow such links; copy the folder, "
                "or link each file (cp -rs)"
            )
    return None


def _naming_problems(study: Study) -> Iterator[str]:
    """Names that would mislead. A row of results.csv has nothing but names to say what it is about."""
    for medium in study.media.values():
        # A medium that is no simulation itself, but comes after one, may have either kind of name.
        misnamed = not medium.traits.simulated if "simulated" in medium.name else traits_of(medium.model).simulated
        if misnamed:
            yield (
                f"{medium}: rename it: a medium's name must contain 'simulated' if it is a simulation, and only then, "
                "because results show only the name"
            )
    for dataset in study.datasets3d.values():
        if dataset.name in study.datasets:
            yield f"{dataset}: rename it, because an entry under datasets has this name too"
        if dataset.model.label.startswith("semi-synthetic") != ("semi_synthetic" in dataset.name):
            yield (
                f"{dataset}: rename it: a dataset's name must contain 'semi_synthetic' if its kind is `lifted`, and "
                "only then, because results show only the name"
            )
        if dataset.model.label.startswith("synthetic") and "synthetic" not in dataset.name:
            yield (
                f"{dataset}: rename it: the name of synthetic heads must contain 'synthetic', "
                "because results show only the name"
            )
    for name in study.depth_recognizers:
        if name in (*study.recognizers, "depth", "colour"):
            yield f"depth_recognizers.{name}: rename it, because a recogniser or a group of them has this name too"


def _recognizer_problems(study: Study) -> Iterator[str]:
    for closed in (each for each in study.recognizers.values() if not each.gives_templates):
        if not isinstance(closed.traits.higher_is_match, bool):
            yield f"{closed}: say whether a higher score is a match, with `higher_is_match: true` or `false`"
        if isinstance(closed.model, Command) and (problem := closed.model.problem()):
            yield f"{closed}: {problem}"
    for each in study.template_recognizers.values():
        if extra := sorted(each.common.model_fields_set & {"higher_is_match", "non_mated"}):
            yield (
                f"{each}: `{extra[0]}` is only for a recogniser that gives nothing but scores, "
                "such as a vendor's program; remove it"
            )
        cosine, threshold = each.model.metric == "cosine", each.common.threshold
        if threshold is not None and not (-1 < threshold < 1 if cosine else threshold > 0):
            yield f"{each}: `threshold` must be {'a cosine, between -1 and 1' if cosine else 'a distance above 0'}"
        if each.model.alignment not in ALIGNMENTS or each.model.metric not in get_args(Comparator):
            yield f"{each}: `alignment` must be {' or '.join(ALIGNMENTS)}, and `metric` cosine or euclidean"
    for depth in study.depth_recognizers.values():
        if depth.model.metric not in get_args(Comparator) or depth.traits.group != "depth":
            yield f"{depth}: `metric` must be cosine or euclidean, and `group` must be 'depth'"


def _cloud_problems(study: Study) -> Iterator[str]:
    """3D entries that would give no result."""
    for dataset in study.datasets3d.values():
        if "colour" not in dataset.model.scored_on and not study.depth_recognizers:
            yield f"{dataset}: it is scored only on depth, so depth_recognizers needs an entry, such as `lda: {{}}`"


def _problems(study: Study) -> Iterator[str]:
    components = list(study.components())
    yield from _naming_problems(study)
    yield from _recognizer_problems(study)
    yield from _cloud_problems(study)
    for component in components:
        yield from (f"{component}: {problem}" for problem in map(_path_problem, component.input_files) if problem)
    if not study.dataset_names:
        yield "datasets needs at least one entry"
    if not study.recognizers:
        yield "recognizers needs at least one entry"
    if study.detectors:
        yield from detection_problems(study)
    if (
        stand_in := study.params.evaluation.fid_on_embeddings
    ) is not None and stand_in not in study.template_recognizers:
        yield (
            "evaluation.fid_on_embeddings must name one of the study's recognisers that gives templates; "
            "change or remove it"
        )


def validate(study: Study) -> None:
    """Refuse the first thing in the settings that would stop the study or mislead its readers."""
    if problem := next(_problems(study), None):
        raise MorphkitError(f"{PARAMS}: {problem}")
    check_sharing(study)
