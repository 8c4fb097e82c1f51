"""The identities that depth recognisers train on. None of them is evaluated."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from morphkit.cache import Cache
from morphkit.clouds.voxels import spacing_of
from morphkit.datasets.base import Sample
from morphkit.datasets.clouds import CloudDataset
from morphkit.datasets.heads import Heads
from morphkit.errors import MorphkitError, SampleError, first_few
from morphkit.faces3d.depth_maps import Depth
from morphkit.faces3d.depth_views import depth_map, simulated_map
from morphkit.fingerprint import code_digest
from morphkit.parallel import parallel_map
from morphkit.study.progress import track
from morphkit.study.user_code import class_digest

_HEADS_PER_STEP, _FEWEST_HEADS, _MOST_HEADS = 3, 16, 4000


@dataclass(frozen=True)
class TrainingSet:
    identities: list[np.ndarray]  # each one's depth maps
    description: str
    failures: dict[str, str]


def model_head_maps(source: CloudDataset, seed: int, number: int) -> np.ndarray:
    """A random head: neutral, smiling, and in between. Some heads are as close to the mean as lifted faces are."""
    model, rng = source.head(), np.random.default_rng([seed, number])
    identity = rng.standard_normal(len(model.identity)) * rng.uniform(0.4, 1.1)
    expressions = np.array([(0, 0), (rng.uniform(0.7, 1.2), 0), (rng.random(), 0.25 * rng.random())])
    return np.array([simulated_map(model, identity, each, rng) for each in expressions], np.float16)


def _captured_maps(source: Heads, number: int) -> np.ndarray:
    return np.array([depth_map(face.points, spacing_of(face)) for face in source.training_captures(number)], np.float16)


def _scan_map(source: CloudDataset, sample: Sample) -> tuple[Depth | str, str]:
    def compute() -> Depth:
        cloud = source.face(sample)
        return depth_map(cloud.points, spacing_of(cloud))

    if sample.failure:
        return sample.failure, ""
    try:
        key = source.key(sample)
        return Cache.named("depth_maps", code_digest(__name__), class_digest(source)).fetch(key, compute), key
    except SampleError as error:
        return str(error), ""


def _scans(source: CloudDataset, samples: list[Sample]) -> TrainingSet:
    evaluated, keys = source.samples(), set()
    if shared := sorted({each.subject for each in samples} & {each.subject for each in evaluated} - {""}):
        raise MorphkitError(f"these subjects are both trained on and evaluated: {first_few(shared)}")
    for sample in (each for each in evaluated if not each.failure):
        with suppress(SampleError):
            keys.add(source.key(sample))
    maps: dict[str, list[Depth]] = {}
    failures = {}
    found = track(parallel_map(partial(_scan_map, source), samples, chunk=4), "Training scans", len(samples))
    for sample, (depth, key) in zip(samples, found, strict=True):
        if key in keys:
            raise MorphkitError(f"{sample.path}: this training scan is a copy of an evaluated one")
        if isinstance(depth, str):
            failures[sample.name] = depth
        else:
            maps.setdefault(sample.subject, []).append(depth)
    if len(maps) < 2:
        raise MorphkitError(
            f"training needs usable scans of two subjects who are not evaluated; {first_few(failures.values())}"
        )
    description = f"{len(samples) - len(failures):,} scans of {len(maps):,} subjects who are not evaluated"
    return TrainingSet([np.array(own, np.float16) for own in maps.values()], description, failures)


def _heads_for(steps: int) -> int:
    """How many model heads a network needs for that many steps."""
    return min(max(_HEADS_PER_STEP * steps, _FEWEST_HEADS), _MOST_HEADS)


def training_set(source: CloudDataset, count: int, seed: int) -> TrainingSet:
    """The dataset's training scans or, if it has none, `count` model heads."""
    if samples := source.training_samples():
        return _scans(source, samples)
    source.head()  # fetched once here, and not by every worker
    cache = Cache.named("training_heads", code_digest(__name__), source.head_model, seed)
    heads = track(parallel_map(partial(model_head_maps, source, seed), range(count)), "Model heads", count)
    maps = cache.fetch(str(count), lambda: np.array(list(heads)))
    return TrainingSet(list(maps), f"{count:,} random heads of the {source.head_model} model, and no real scan", {})


def network_training_set(source: CloudDataset, steps: int, seed: int) -> TrainingSet:
    """What a network trains on. It reads a map's outline too, so synthetic heads must come from the same scanner."""
    count = _heads_for(steps)
    if not isinstance(source, Heads):
        return training_set(source, count, seed)
    source.head()  # fetched once here, and not by every worker
    cache = Cache.named("training_heads", code_digest(__name__), source.head_model, source.spacing, source.seed)
    heads = track(parallel_map(partial(_captured_maps, source), range(count)), "Model heads", count)
    maps = cache.fetch(str(count), lambda: np.array(list(heads)))
    return TrainingSet(list(maps), f"{count:,} other heads of the {source.head_model} model, and no real scan", {})
