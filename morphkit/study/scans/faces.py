"""Prepared faces, through the cache and into a study's files."""

from pathlib import Path

import numpy as np

from morphkit.cache import Cache
from morphkit.clouds import Cloud
from morphkit.clouds.ply import write_ply
from morphkit.datasets.base import Sample
from morphkit.datasets.scans import ScanDataset
from morphkit.errors import SampleError
from morphkit.faces.depth_maps import depth_file, depth_map, write_depth
from morphkit.faces.prepare import spacing_of
from morphkit.faces.render import Depth, render
from morphkit.fingerprint import code_digest
from morphkit.images import Origin, write_image

_ROW = np.dtype([("point", "<f4", 3), ("colour", "u1", 3)])


def cached_face(source: ScanDataset, sample: Sample) -> tuple[Cloud, str]:
    """The face, and a key that equal files share."""

    def compute() -> np.ndarray:
        cloud = source.face(sample)
        rows = np.empty(len(cloud), _ROW)
        rows["point"], rows["colour"] = cloud.points, cloud.colours
        return rows

    if sample.failure:
        raise SampleError(sample.failure)
    key = source.key(sample)
    rows = Cache.named("faces", code_digest(type(source).__module__)).fetch(key, compute)
    return Cloud(rows["point"].astype(np.float64), rows["colour"].copy()), key


def origin_of(source: ScanDataset) -> Origin:
    return {"data": source.label} if source.label else {}


def write_face(cloud: Cloud, clouds: Path, views: Path, name: str, origin: Origin) -> Depth:
    """Its PLY, its colour view under `name` and its depth map. All three record the origin."""
    depth = depth_map(cloud.points, spacing_of(cloud))
    write_ply((clouds / name).with_suffix(".ply"), cloud, origin)
    write_image(views / name, render(cloud).colour, origin)
    write_depth(depth_file(views / name), depth, origin)
    return depth
