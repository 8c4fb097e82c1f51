"""A 3D dataset's results."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphkit.metrics.bootstrap import Estimate
from morphkit.metrics.table import Cell, Result
from morphkit.study.evaluation.dataset import Evaluated, evaluate
from morphkit.study.layout import DIGITAL, measurements
from morphkit.study.params import Params
from morphkit.study.scans import quality_file
from morphkit.study.store import Store
from morphkit.tables import read_own_table


def _quality(dataset: str, method: str) -> Iterator[Result]:
    """Each figure's mean over the morphs that were made."""
    rows = read_own_table(quality_file(dataset, method))
    for metric in list(rows[0])[1:] if rows else ():
        values = [float(row[metric]) for row in rows if row[metric]]
        mean = Estimate(round(float(np.mean(values)), 4))
        yield Cell(dataset, method, DIGITAL, DIGITAL, "").result(metric, mean, len(values))


def evaluate_scans(params: Params, dataset: str, out: Path) -> Evaluated:
    names = [*params.recognizers, *params.depth_recognizers]
    systems = {name: Store(measurements(dataset, "templates", name)) for name in names}
    found = evaluate(params, dataset, systems, {}, out)
    quality = [row for method in params.methods3d for row in _quality(dataset, method)]
    return replace(found, results=[*found.results, *quality])
