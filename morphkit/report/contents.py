"""The report's chapters, and the order of their sections."""

from morphkit.evaluation.results import Results, load_results
from morphkit.evaluation.summary import Summary
from morphkit.report.blocks import Chapter
from morphkit.report.overview import overview
from morphkit.report.sections import (
    attack_potential,
    detector_errors,
    differences,
    failures,
    fidelity,
    gallery,
    groups,
    media,
    morphs3d,
    operating_points,
    print_runs,
    print_scan_paper,
    provenance,
    recognition,
    vulnerability,
)
from morphkit.report.sections.context import Context
from morphkit.study.components import Study
from morphkit.study.layout import RESULTS

_SECTIONS = (
    morphs3d,
    vulnerability,
    differences,
    media,
    groups,
    print_scan_paper,
    attack_potential,
    operating_points,
    detector_errors,
    recognition,
    fidelity,
    print_runs,
    gallery,
    failures,
)


def _chapter(context: Context) -> Chapter:
    modules = _SECTIONS if context.summary.systems else (print_runs, failures)
    sections = [section for module in modules for section in module.sections(context)]
    return Chapter(context.dataset, sections, context.source.label, overview(context))


def contexts_of(study: Study) -> list[Context]:
    """What the report knows about each dataset of the study here."""
    results = Results(load_results())
    return [
        Context(study, name, results.where(dataset=name), Summary.read(RESULTS / name)) for name in study.dataset_names
    ]


def chapters_of(contexts: list[Context]) -> list[Chapter]:
    """A chapter for each dataset, and one on what made the results."""
    return [*map(_chapter, contexts), provenance.chapter(contexts)]
