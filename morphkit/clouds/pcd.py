"""PCD files, through Open3D."""

import re
from pathlib import Path

import numpy as np

from morphkit.clouds.parts import Parts, check_count
from morphkit.errors import SampleError

_HEAD_BYTES = 10_000


def read_pcd(path: Path) -> Parts:
    import open3d

    with path.open("rb") as file:
        stated = re.search(rb"^POINTS\s+(\d+)", file.read(_HEAD_BYTES), re.M)
    if stated is None:
        raise SampleError("not a PCD file")
    check_count(count := int(stated[1]))
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        cloud = open3d.io.read_point_cloud(str(path), format="pcd")
    points, colours = np.asarray(cloud.points), np.asarray(cloud.colors)
    if len(points) != count or (b"\nDATA ascii" in (data := path.read_bytes()) and data.count(b"\n") < count + 6):
        raise SampleError("truncated or damaged: it does not hold what its header says")
    seen = ~np.isnan(points).all(1)  # the format's mark for a depth camera's pixel with no reading
    return Parts(points[seen], colours[seen] if len(colours) else None)
