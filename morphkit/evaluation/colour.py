"""3D faces whose colour is missing or spoilt are left out of the colour results."""

from copy import copy

from morphkit.errors import MorphkitError
from morphkit.study.components import Study
from morphkit.study.image_sets import IndexEntry
from morphkit.study.plan import ComparisonPlan


def _with_colour(entries: list[IndexEntry]) -> list[IndexEntry]:
    return [entry for entry in entries if not entry.no_colour]


def colour_plan(plan: ComparisonPlan) -> ComparisonPlan:
    """The part of a plan that colour systems score. Subjects keep their numbers, and so their bootstrap draws."""
    own = copy(plan)
    own.references, own.probes = _with_colour(plan.references), _with_colour(plan.probes)
    probed = {entry.subject for entry in own.probes}
    own.morphs = {
        method: [entry for entry in _with_colour(morphs) if {entry.subject, entry.partner} <= probed]
        for method, morphs in plan.morphs.items()
    }
    return own


def system_plans(study: Study, dataset: str, plan: ComparisonPlan) -> dict[str, ComparisonPlan]:
    """Each system that scores a dataset, with the images that it scores."""
    if dataset not in study.datasets3d:
        return dict.fromkeys(study.recognizers, plan)
    coloured, scored_on = colour_plan(plan), study.datasets3d[dataset].model.scored_on
    plans = dict.fromkeys(study.recognizers if coloured.references and coloured.probes else (), coloured)
    plans |= dict.fromkeys(study.depth_recognizers if "depth" in scored_on else (), plan)
    if not plans:
        raise MorphkitError(f"{dataset}: its scans have no colour to score, so it needs an entry in depth_recognizers")
    return plans
