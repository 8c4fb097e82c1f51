"""The headline figures in each draw, which `morphkit diff` pairs between two runs on the same subjects."""

import json
from pathlib import Path

import numpy as np

from morphkit.evaluation.headlines import headline_name, headline_rows
from morphkit.evaluation.results import Case
from morphkit.evaluation.state import Evaluation
from morphkit.files import sha256, write_json

DRAWS = "headline_draws.json"


def write_draws(found: Evaluation, folder: Path) -> None:
    """Write the figures by name, and a digest that two runs share if they drew the same subjects."""
    rates = {(case, metric.name): rate for (case, metric), rate in found.collector.rates.items()}
    figures = {
        ".".join(headline_name(row)): [None if np.isnan(value) else value for value in rate.values.round(6).tolist()]
        for row in headline_rows(found.collector.results, found.summary)
        if (rate := rates.get((Case(*row[:5]), row.metric)))
    }
    drawn = sha256(json.dumps(list(found.plan.subjects)).encode() + found.draws.tobytes())
    write_json(folder / DRAWS, {"drawn": drawn, "figures": figures}, indent=None)
