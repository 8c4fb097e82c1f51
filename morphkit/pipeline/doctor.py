"""What this machine offers, and what the study in the current folder has or lacks."""

from dataclasses import dataclass, field
from pathlib import Path

from morphkit.assets import Requirement
from morphkit.device import describe_device
from morphkit.errors import MorphkitError
from morphkit.parallel import worker_count
from morphkit.pipeline import links
from morphkit.pipeline.limits import check_resolution, check_study
from morphkit.pipeline.protection import protect_study
from morphkit.pipeline.scaffold import pipeline_files
from morphkit.pipeline.snapshots import synchronise_inputs
from morphkit.pipeline.upgrade import check_pipeline
from morphkit.pipeline.validation import validate
from morphkit.pipeline.versions import versions
from morphkit.study.components import Study, load_study
from morphkit.study.layout import CODE_LINK, PARAMS
from morphkit.study.terms import commercial_use, models_of, shared_models


@dataclass
class Diagnosis:
    device: str
    workers: int
    versions: dict[str, str]
    in_study: bool
    requirements: dict[str, list[Requirement]] = field(default_factory=dict)  # by section.name
    commercial_use: str = ""  # sentences on whether its models allow it
    removed: list[Path] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # a sentence for each other thing that was changed
    problem: str | None = None  # the first thing that would stop `dvc repro`


def _remove_empty_locks() -> list[Path]:
    """Remove lock files that are empty because DVC was killed while it wrote them. DVC refuses to read those."""
    locks = [*(file.with_suffix(".lock") for file in pipeline_files()), Path(".dvc/tmp/rwlock")]
    empty = [lock for lock in locks if lock.is_file() and not lock.stat().st_size]
    for lock in empty:
        lock.unlink()
    return empty


def _check_datasets(study: Study) -> None:
    """Refuse a dataset that is too small. One that still has to be downloaded is passed over."""
    all_fixed = all(recognizer.common.threshold is not None for recognizer in study.recognizers.values())
    for dataset in map(study.dataset, study.dataset_names):
        if all(need.present for need in dataset.requirements):
            samples = dataset.model.samples()
            check_resolution(dataset.name, samples, None if all_fixed else study.params.evaluation.fmr_percent)


def diagnose() -> Diagnosis:
    """Describe this machine and the study here. It also mends what `dvc repro` would, and lists each change."""
    diagnosis = Diagnosis(describe_device(), worker_count(), versions(), PARAMS.is_file())
    if not diagnosis.in_study:
        return diagnosis
    if links.refresh():
        diagnosis.changes.append(f"Linked {CODE_LINK} to this installation of morphkit.")
    diagnosis.removed = _remove_empty_locks()
    try:
        check_pipeline()
        diagnosis.changes += protect_study()
        check_study(study := load_study())
        diagnosis.changes += [
            f"Saved {file.with_suffix('')} as it is now; commit {file}." for file in synchronise_inputs()
        ]
        diagnosis.requirements = {
            **shared_models(study),
            **{str(each): each.requirements for each in study.components()},
        }
        diagnosis.commercial_use = commercial_use(models_of(study))
        validate(study)
        _check_datasets(study)
    except MorphkitError as error:
        diagnosis.problem = str(error)
    return diagnosis
