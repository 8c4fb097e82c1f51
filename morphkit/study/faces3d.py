"""Prepared faces, through the cache and into a study's files."""

from pathlib import Path

import numpy as np

from morphkit.cache import Cache
from morphkit.clouds import Cloud
from morphkit.clouds.ply import read_ply, write_ply
from morphkit.clouds.voxels import spacing_of
from morphkit.datasets.base import Sample
from morphkit.datasets.clouds import CloudDataset
from morphkit.errors import SampleError
from morphkit.faces3d.depth_maps import Depth, depth_file, write_depth
from morphkit.faces3d.depth_views import depth_map
from morphkit.faces3d.render import render
from morphkit.images import write_image
from morphkit.origin import Origin
from morphkit.study.user_code import class_digest


def cached_face(source: CloudDataset, sample: Sample) -> tuple[Cloud, str]:
    """The face, and a key that equal files share."""
    if sample.failure:
        raise SampleError(sample.failure)
    key = source.key(sample)
    cache = Cache.named("faces", class_digest(source))
    rows = cache.fetch(key, lambda: source.face(sample).to_rows())
    return Cloud.from_rows(rows), key


def origin_of(source: CloudDataset) -> Origin:
    return {"data": source.label} if source.label else {}


def read_face(path: Path) -> Cloud:
    """The face in a PLY that `write_face` wrote."""
    parts = read_ply(path)
    return Cloud(parts.points.astype(np.float64), parts.colours)


def write_face(cloud: Cloud, clouds: Path, views: Path, name: str, origin: Origin) -> Depth:
    """Write a face's PLY, colour view and depth map, each with its origin. Returns the depth map."""
    depth = depth_map(cloud.points, spacing_of(cloud))
    write_ply((clouds / name).with_suffix(".ply"), cloud, origin)
    write_image(views / name, render(cloud).colour, origin)
    write_depth(depth_file(views / name), depth, origin)
    return depth
