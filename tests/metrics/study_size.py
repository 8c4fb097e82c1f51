"""Prints the table of docs/study-size.md: how wide morphkit's intervals are in simulated studies of each size.

Run it as `python -m tests.metrics.study_size`.
"""

from unittest.mock import patch

import numpy as np

from morphkit.metrics.bootstrap import draw_subjects
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.vulnerability import prodavg_rates
from tests.metrics import populations

SIZES, STUDIES, DRAWS = (50, 100, 200, 400, 800, 1600), 20, 400
MORPHS_PER_SUBJECT = 12  # as in the `frll` study
MMPMR = METRICS["prodavg_mmpmr"]
DIFFERENCE = MMPMR.difference("_change")


def half_widths(system, subjects, seed):
    """Half the width of the 95% interval of each figure in one study, in points."""
    with patch.object(populations, "SUBJECTS", subjects):
        sample = populations.Sample(system, seed)
        (non_mated, digital), _, (_, enrolled_in_medium), _ = sample.scenarios()
    draws = draw_subjects(subjects, draws=DRAWS, seed=seed)
    threshold = sample.tally(non_mated, draws).threshold_at(populations.FMR_PERCENT)
    made = sample.rng.permutation(len(sample.pairs)) < MORPHS_PER_SUBJECT * subjects
    landmark, spliced, in_medium = (
        prodavg_rates(sample.attempts(scores).select(made), [threshold], draws)[0]
        for scores in (digital["landmark"], digital["spliced"], enrolled_in_medium["landmark"])
    )
    found = {
        "landmark": MMPMR.estimate(landmark, subjects, made.sum()),
        "spliced": MMPMR.estimate(spliced, subjects, made.sum()),
        "methods": DIFFERENCE.estimate(spliced - landmark, subjects),
        "medium": DIFFERENCE.estimate(in_medium - landmark, subjects),
    }
    return {name: (each.hi - each.lo) / 2 for name, each in found.items()}


def main():
    for system in ("dlib", "sface"):
        print(system, {method: f"true rate {rate:.1f}" for method, rate in populations.truth(system).rates.items()})
        for subjects in SIZES:
            studies = [half_widths(system, subjects, seed) for seed in range(STUDIES)]
            print(subjects, {name: f"{np.median([each[name] for each in studies]):.1f}" for name in studies[0]})


if __name__ == "__main__":
    main()
