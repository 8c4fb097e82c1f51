"""Choosing the morphs that the report shows."""

import numpy as np

from morphkit.evaluation.state import Evaluation, Scored
from morphkit.evaluation.summary import GalleryMorph
from morphkit.metrics.tally import oriented
from morphkit.study.image_sets import references
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.plan import DIGITAL_SCENARIO

_MORPHS_SHOWN = 3


def add_gallery(found: Evaluation, scored: Scored) -> None:
    """Add each method's strongest and weakest digital morphs, by their worse contributor on the leading system."""
    if (scored.system, scored.scenario) != (found.summary.lead, DIGITAL_SCENARIO):
        return
    files = {subject: entry.file for subject, entry in references(found.plan.sets[DIGITAL, BONA_FIDE]).items()}
    for method, attempts in scored.scores.morphs.items():
        if method in found.plan.controls:
            continue
        best = np.fmax.reduce(attempts.scores, axis=2)
        morphs, ranked = found.plans[scored.system].morphs[method], np.argsort(-best.min(1), kind="stable")
        order = [int(at) for at in ranked if not (np.isnan(best[at]).any() or morphs[at].not_shown)]
        strongest = order[: min(_MORPHS_SHOWN, (len(order) + 1) // 2)]
        for rank, chosen in (("strongest", strongest), ("weakest", order[len(strongest) :][::-1][:_MORPHS_SHOWN])):
            for at in chosen:
                morph = morphs[at]
                shown = GalleryMorph(
                    method=method,
                    rank=rank,
                    subjects=[morph.subject, morph.partner],
                    files=[files.get(morph.subject), morph.file, files.get(morph.partner)],
                    scores=oriented(best[at], scored.scores.higher_is_match).tolist(),
                )
                found.summary.gallery.append(shown)
