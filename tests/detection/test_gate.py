import numpy as np
import pytest

from morphkit.detection.gate import gate_rate, gate_weights
from morphkit.metrics.bootstrap import draw_subjects
from morphkit.metrics.vulnerability import Attempts, morph_rates


@pytest.mark.parametrize("differential", [False, True])
def test_the_gate_against_loops(differential):
    rng, draws = np.random.default_rng(3), draw_subjects(9, draws=20)
    owners = np.array([rng.choice(9, 2, replace=False) for _ in range(60)])
    probes = rng.integers(1, 4, 9)[owners]
    real = (np.arange(3) < probes[..., None]) & (rng.random((60, 2, 3)) > 0.1)
    attempts = Attempts(np.where(real, rng.integers(10, size=real.shape), np.nan), probes, owners)
    detector = rng.choice([np.nan, *range(10)], real.shape if differential else (60, 1, 1))
    match, alarm = rng.integers(1, 5, 21).astype(float), rng.integers(4, 9, (3, 21)).astype(float)
    folds = rng.integers(3, size=60)
    found = gate_rate([gate_weights(attempts, match, detector, alarm, folds, draws)])
    alarms = np.broadcast_to(detector, real.shape)
    for draw in range(21):
        passed = [
            all(
                any(
                    attempts.scores[m, n, i] > match[draw] and alarms[m, n, i] <= alarm[folds[m], draw]
                    for i in range(3)
                )
                for n in range(2)
            )
            for m in range(60)
        ]
        assert found[draw] == pytest.approx(100 * np.average(passed, weights=draws[owners, draw].prod(1)))
    blind = gate_rate([gate_weights(attempts, match, np.zeros((60, 1, 1)), alarm, folds, draws)])
    assert blind == pytest.approx(morph_rates(attempts, match, draws)["minmax_mmpmr"])
    assert np.isnan(gate_rate([gate_weights(attempts, match, detector, alarm * np.nan, folds, draws)])).all()
