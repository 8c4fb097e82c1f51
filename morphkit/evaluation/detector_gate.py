"""The share of morphs that pass both a recogniser and a detector, each at its threshold in each draw."""

import numpy as np
from numpy.typing import NDArray

from morphkit.detection.gate import gate_rate, gate_weights
from morphkit.evaluation.collector import Rate
from morphkit.evaluation.detector_rates import DetectorRates
from morphkit.metrics.bootstrap import subjects_in
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.tally import Tally, unresolved
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.detector_trials import WARPED, Training, morph_methods
from morphkit.study.layout import BONA_FIDE, DIGITAL


def _alarms(rates: DetectorRates, training: str, medium: str) -> NDArray[np.float64]:
    """Folds x draws: the threshold that each fold's bona fides set."""
    scores, target = rates.scores, rates.scores.run.settings.bpcer_percent
    bona_fides, thresholds = scores.of(training, scores.rows(medium, BONA_FIDE, WARPED)), []
    for fold in range(scores.folds.max() + 1):
        own = bona_fides.where(bona_fides.folds == fold)
        tally = Tally(own.values, own.owners, rates.draws)
        thresholds.append(tally.threshold_at(target))
        if np.isnan(thresholds[-1][0]):
            what = "bona fide scores" + (" in each fold" if scores.run.folds else "")
            rates.summary.notes["gate"] = f"a BSCER of {unresolved(target, tally.count, what)}"
    return np.array(thresholds)


def _tested(rates: DetectorRates, system: str, medium: str, method: str) -> tuple[Attempts, NDArray[np.int64]]:
    """The attempts of the morphs that the detector tests, and the row of each morph, contributor and probe."""
    rows, every = rates.scores.rows(medium, method), rates.found.attempts[system, (medium, DIGITAL)][method]
    names = {rates.scores.trials[row].name for row in rows}
    tested = np.array([morph.name in names for morph in rates.plan.morphs[method]])
    attempts = every.select(tested)
    if not rates.scores.run.differential:
        return attempts, rows.reshape(-1, 1, 1)
    table = np.zeros(attempts.scores.shape, np.int64)  # padding gets the first row; nothing matches there
    table[attempts.real] = rows  # both run over morphs, then contributors, then probes
    return attempts, table


def add_gates(rates: DetectorRates, medium: str) -> None:
    found, scores = rates.found, rates.scores
    methods = [method for method in morph_methods(found.plan, medium) if len(scores.rows(medium, method))]
    trainings = [training for training in scores.scores if Training.parse(training).on_all_methods]
    alarms = {training: _alarms(rates, training, medium) for training in trainings}
    for system in found.systems if methods else ():
        tested = {method: _tested(rates, system, medium, method) for method in methods}
        match = found.thresholds[system, (medium, DIGITAL)]
        metric = rates.in_medium(METRICS["gate"].variant(f"_{system}"), medium)
        for training in trainings:
            values, alarm = scores.scores[training], alarms[training]
            weights = {
                method: gate_weights(attempts, match, values[rows], alarm, scores.folds[rows[:, 0, 0]], found.draws)
                for method, (attempts, rows) in tested.items()
            }
            for method, members in {**{name: [name] for name in methods}, "": methods}.items():
                owners = np.concatenate([tested[name][0].owners for name in members])
                rate = Rate(gate_rate([weights[name] for name in members]), len(owners), subjects_in(owners))
                rates.collector.add(rates.case(training, medium, method), metric, rate)
