"""How well each 3D method registered and blended the faces."""

import numpy as np

from morphkit.evaluation.state import Evaluation
from morphkit.metrics.definitions import METRICS, Interval, Metric
from morphkit.study.layout import quality_file
from morphkit.tables import read_own_table


def add_shape(found: Evaluation) -> None:
    """Add the mean of each measure over the morphs that were made. A user's method may have measures of its own."""
    for method in found.study.methods3d if found.is_3d else ():
        rows = read_own_table(quality_file(found.dataset, method))
        for name in list(rows[0])[1:] if rows else ():
            values = [float(row[name]) for row in rows if row[name]]
            metric = METRICS.get(name, Metric(name, name, Interval.NONE))
            found.collector.add_value(found.case(method), metric, round(float(np.mean(values)), 4), len(values))
