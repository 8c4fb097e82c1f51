"""Decide which images of a dataset are compared, and in which scenarios."""

from morphkit.study.components import load_study
from morphkit.study.image_sets import read_sets
from morphkit.study.plan import ComparisonPlan


def run(dataset: str) -> None:
    study = load_study()
    warps = study.params.detection.warps_from if dataset in study.datasets else None
    controls = [name for name, method in study.methods_of(dataset).items() if method.traits.control or name == warps]
    bounds = [name for name in controls if study.methods_of(dataset)[name].traits.bound]
    ComparisonPlan(read_sets(study, dataset), controls, bounds).write(dataset)
