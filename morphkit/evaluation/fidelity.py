"""FID and KID between each method's morphs and the bona fides."""

from itertools import product

import numpy as np

from morphkit.evaluation.state import Evaluation
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.fidelity import frechet_distance, kernel_distance
from morphkit.study.image_sets import IndexEntry
from morphkit.study.templates import TemplateStore


def _features(store: TemplateStore, medium: str, entries: list[IndexEntry]) -> np.ndarray:
    found = store.templates(medium, entries)
    return found[~np.isnan(found[:, 0])]


def _distances(a: np.ndarray, b: np.ndarray) -> dict[str, float | None]:
    enough = min(len(a), len(b)) >= 2
    return {
        name: float(f"{distance(a, b):.7g}") if enough else None
        for name, distance in (("fid", frechet_distance), ("kid", kernel_distance))
    }


def add_fidelity(found: Evaluation) -> None:
    """Add the distances from morphs in each scenario's enrolled medium to all bona fides in its probe medium.

    Their floor is the distance between two random halves of those bona fides.
    """
    plan, add = found.plan, found.collector.add_value
    for (extractor, store), scenario in product(found.extractors.items(), plan.scenarios):
        bona_fides = _features(store, scenario[1], plan.references + plan.probes)
        shuffled = np.random.default_rng(found.study.params.seed).permutation(bona_fides)
        floors = _distances(*np.array_split(shuffled, 2))
        for method in (each for each in plan.methods_in(scenario) if each not in plan.controls):
            morphs, case = _features(store, scenario[0], plan.morphs[method]), found.case(method, scenario, extractor)
            for name, distance in _distances(morphs, bona_fides).items():
                add(case, METRICS[name], distance, len(morphs))
                add(case, METRICS[f"{name}_floor"], floors[name], len(bona_fides) // 2)
            add(case, METRICS["fid_bona_fides"], len(bona_fides), len(bona_fides))
