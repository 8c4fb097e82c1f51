"""Evaluating one dataset, step by step. The steps' order is that of the rows in results.csv."""

from collections.abc import Callable
from pathlib import Path

from morphkit.errors import MorphkitError
from morphkit.evaluation.attack_potential import add_attack_potential
from morphkit.evaluation.changes import add_changes
from morphkit.evaluation.curves import add_curves
from morphkit.evaluation.demographics import add_demographics
from morphkit.evaluation.detectors import add_detectors
from morphkit.evaluation.differences import add_differences
from morphkit.evaluation.dimensions import add_dimensions
from morphkit.evaluation.export import Exporter
from morphkit.evaluation.fidelity import add_fidelity
from morphkit.evaluation.gallery import add_gallery
from morphkit.evaluation.losses import add_colourless, add_counts, add_failures
from morphkit.evaluation.match_rates import add_morph_rates, add_verification
from morphkit.evaluation.operating_points import add_defence, add_further_fmrs
from morphkit.evaluation.questions import add_questions
from morphkit.evaluation.scoring import score
from morphkit.evaluation.shape import add_shape
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.evaluation.thresholds import add_other_thresholds
from morphkit.study.components import Study
from morphkit.study.plan import Scenario

# For each system in each scenario, while its scores are at hand.
_SCENARIO_STEPS: list[Callable[[Evaluation, Scored], None]] = [
    add_verification,
    add_morph_rates,
    add_further_fmrs,
    add_defence,
    add_other_thresholds,
    add_demographics,
    add_curves,
    add_gallery,
]
# Afterwards, once.
_FINAL_STEPS: list[Callable[[Evaluation], None]] = [
    add_failures,
    add_changes,
    add_attack_potential,
    add_differences,
    add_questions,
    add_fidelity,
    add_detectors,
    add_counts,
    add_shape,
    add_colourless,
    add_dimensions,
]


def _evaluate_scenario(found: Evaluation, scenario: Scenario, export: Exporter) -> None:
    for system, store in found.systems.items():
        scored = Scored(found, system, scenario, score(found.plans[system], store, scenario, found.study.params.seed))
        found.thresholds[system, scenario], found.attempts[system, scenario] = scored.threshold, scored.scores.morphs
        for step in _SCENARIO_STEPS:
            step(found, scored)
        export.verification(scored)
        del scored  # before the next system's scores take its place in memory
    export.morphs(scenario)


def evaluate(study: Study, dataset: str, out: Path) -> Evaluation:
    """A dataset's finished evaluation. Its scores and its summary are written under `out`."""
    found = Evaluation(study, dataset)
    if not (found.plan.references and found.plan.probes):
        raise MorphkitError(
            f"{dataset}: the media have no reference and probe in common; "
            "scan more sheets, or remove a medium from params.yaml"
        )
    export = Exporter(found, out / "scores")
    for scenario in found.plan.scenarios if found.systems else ():
        _evaluate_scenario(found, scenario, export)
    for step in _FINAL_STEPS:
        step(found)
    found.summary.write(out)
    return found
