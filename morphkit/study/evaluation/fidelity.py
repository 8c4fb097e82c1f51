"""FID and KID between each method's morphs and the bona fides."""

from collections.abc import Iterator

import numpy as np

from morphkit.metrics.bootstrap import Estimate
from morphkit.metrics.fidelity import frechet_distance, kernel_distance
from morphkit.metrics.table import Cell, Result
from morphkit.study.catalog import Entry
from morphkit.study.evaluation.protocol import Protocol
from morphkit.study.store import Store


def fidelity_results(dataset: str, protocol: Protocol, extractor: str, store: Store) -> Iterator[Result]:
    """Morphs are in the scenario's enrolled medium, and all bona fides in its probe medium."""

    def features(medium: str, entries: list[Entry]) -> np.ndarray:
        found = store.templates(medium, entries)
        return found[~np.isnan(found[:, 0])]

    for enrolled, probe in protocol.scenarios:
        bona_fides = features(probe, protocol.references + protocol.probes)
        for method in protocol.methods_in((enrolled, probe)):
            if protocol.is_control(method):
                continue
            morphs = features(enrolled, protocol.morphs[method])
            cell = Cell(dataset, method, enrolled, probe, extractor)
            for metric, distance in (("fid", frechet_distance), ("kid", kernel_distance)):
                enough = min(len(morphs), len(bona_fides)) >= 2
                value = float(f"{distance(morphs, bona_fides):.7g}") if enough else None
                yield cell.result(metric, Estimate(value), len(morphs))
            yield cell.result("fid_bona_fides", Estimate(len(bona_fides)), len(bona_fides))
