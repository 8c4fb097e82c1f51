"""FID and KID between each method's morphs and the bona fides."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from morphkit.evaluation.state import Evaluation
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.fidelity import FeatureSet
from morphkit.study.layout import BONA_FIDE
from morphkit.study.templates import TemplateStore

_MOST_PAIRS = 5000**2  # for each of KID's means


def _distances(a: FeatureSet, b: FeatureSet) -> tuple[dict[str, float | None], float]:
    """FID and KID, and the bound on KID's error."""
    if min(len(a), len(b)) < 2:
        return {"fid": None, "kid": None}, 0
    kid, bound = a.kernel_distance(b)
    return {"fid": float(f"{a.frechet_distance(b):.7g}"), "kid": float(f"{kid:.7g}")}, bound


def _add_extractor(found: Evaluation, extractor: str, store: TemplateStore) -> None:
    plan, add, seed = found.plan, found.collector.add_value, found.study.params.seed

    def rows(medium: str, name: str) -> NDArray[np.int64]:
        every = store.rows(medium, plan.references + plan.probes if name == BONA_FIDE else plan.morphs[name])
        return every[every >= 0]

    @cache
    def features(medium: str, name: str) -> FeatureSet:
        return FeatureSet(store.at, rows(medium, name), _MOST_PAIRS, seed)

    @cache
    def floor(medium: str) -> tuple[dict[str, float | None], float]:
        halves = np.array_split(np.random.default_rng(seed).permutation(rows(medium, BONA_FIDE)), 2)
        return _distances(*(FeatureSet(store.at, half, _MOST_PAIRS, seed) for half in halves))

    for scenario in plan.scenarios:
        for method in (each for each in plan.methods_in(scenario) if each not in plan.controls):
            morphs, bona_fides = features(scenario[0], method), features(scenario[1], BONA_FIDE)
            (distances, bound), (floors, floor_bound) = _distances(morphs, bona_fides), floor(scenario[1])
            case = found.case(method, scenario, extractor)
            for name, distance in distances.items():
                add(case, METRICS[name], distance, len(morphs))
                add(case, METRICS[f"{name}_floor"], floors[name], len(bona_fides) // 2)
            add(case, METRICS["fid_bona_fides"], len(bona_fides), len(bona_fides))
            if bound := max(bound, floor_bound):
                add(case, METRICS["kid_error_bound"], float(f"{bound:.2g}"), len(morphs))


def add_fidelity(found: Evaluation) -> None:
    """Add the distances from morphs in each scenario's enrolled medium to all bona fides in its probe medium.

    Their floor is the distance between two random halves of those bona fides.
    """
    for extractor, store in found.extractors.items():
        _add_extractor(found, extractor, store)
