"""A picture of a scan file."""

from pathlib import Path

import numpy as np

from morphkit.clouds.read import cloud_files, cloud_origin, decode_cloud
from morphkit.errors import MorphkitError
from morphkit.faces3d.prepare import prepare_face
from morphkit.faces3d.render import three_views
from morphkit.images import Image, check_output_format, errors_about, write_image

_SPACING_MM = 0.5
_SIDE_PX = 600


def view_scan(scan: Path | str, out: Path | str) -> Image:
    """Write a picture of the face in a scan: front, side and shape. A morph's picture is marked as a morph too."""
    scan, out = Path(scan), Path(out)
    check_output_format(out)
    with errors_about(scan):
        files, origin = cloud_files(scan), cloud_origin(scan)
        face = prepare_face(decode_cloud(scan), spacing=_SPACING_MM)
    if out.exists() and any(map(out.samefile, files)):
        raise MorphkitError(f"{out}: the picture would overwrite the scan's texture")
    picture = np.hstack(three_views(face.cloud, _SIDE_PX))
    write_image(out, picture, origin)
    return picture
