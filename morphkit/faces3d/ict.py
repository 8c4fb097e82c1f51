"""ICT-FaceKit (Li et al., CVPR 2020; MIT) as a head model: its narrow face and first 20 identity modes."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from morphkit.assets import Download, Requirement, downloads_root
from morphkit.cache import Cache
from morphkit.clouds.obj import obj_vertices, read_obj
from morphkit.faces3d.head_model import HeadModel, within_hull
from morphkit.fingerprint import code_digest

CREDIT = "ICT-FaceKit, USC Institute for Creative Technologies (Li et al., CVPR 2020), MIT"
_FOLDER = "ICT-VGL/ICT-FaceKit/da5f95a607f5e6b37755b38d3385d7f2853732e5/FaceXModel"
_MEAN = "generic_neutral_mesh"
_VERTICES = 6706
_MM_PER_UNIT = 10
_SMILE = {"mouthSmile_L": 0.9, "mouthSmile_R": 0.9, "cheekSquint_L": 0.4, "cheekSquint_R": 0.4}
_LANDMARKS = np.fromstring(
    """
    1225 1888 1052 367 1719 1722 2199 1447 966 3661 4390 3927 3924 2608 3272 4088 3443 268 493 1914 2044 1401 3615
    4240 4114 2734 2509 978 4527 4942 4857 1140 2075 1147 4269 3360 1507 1542 1537 1528 1518 1511 3742 3751 3756
    3721 3725 3732 5708 5695 2081 0 4275 6200 6213 6346 6461 5518 5957 5841 5702 5711 5533 6216 6207 6470 5517 5966
    """,
    int,
    sep=" ",
)


def _downloads() -> dict[str, Download]:
    lines = Path(__file__).with_suffix(".sha256").read_text().splitlines()
    return {Path(name).stem: Download(f"{_FOLDER}/{name}", sha256) for sha256, name in map(str.split, lines)}


def requirement() -> Requirement:
    downloads = _downloads()
    present = all(download.local.is_file() for download in downloads.values())
    return Requirement("ICT-FaceKit", present, downloads[_MEAN].url.rpartition("/")[0], "MIT", automatic=True)


def _closed(triangles: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The triangles, with the eyes and the mouth closed.

    The eyeballs and teeth are separate meshes. Flat caps stand in for them, to take a photo's colours.
    """
    openings = [_LANDMARKS[36:42], _LANDMARKS[42:48], _LANDMARKS[60:68]]
    for eye in openings[:2]:
        triangles = triangles[~within_hull(mean[triangles].mean(1)[:, :2], mean[eye, :2])]
    caps = []
    for rim in openings:
        zigzag = np.column_stack([rim, np.roll(rim[::-1], 1)]).ravel()[1 : len(rim) + 1]
        caps += [zigzag[at : at + 3] for at in range(len(rim) - 2)]
    return np.vstack([triangles, caps])


@cache
def ict_head() -> HeadModel:
    downloads = _downloads()

    def read_shapes() -> np.ndarray:
        with ThreadPoolExecutor(8) as pool:
            paths = list(pool.map(Download.fetch, downloads.values()))
        return _MM_PER_UNIT * np.array([obj_vertices(path, _VERTICES) for path in paths])

    def read_triangles() -> np.ndarray:
        triangles = read_obj(downloads[_MEAN].fetch(), materials=False).triangles
        assert triangles is not None
        return _closed(triangles[(triangles < _VERTICES).all(1)], shapes[_MEAN])

    parsed = Cache(downloads_root() / "parsed", code_digest(__name__) + repr(downloads))
    shapes = dict(zip(downloads, parsed.fetch("shapes", read_shapes), strict=True))
    modes = {name: shape - shapes[_MEAN] for name, shape in shapes.items()}
    return HeadModel(
        shapes[_MEAN],
        parsed.fetch("triangles", read_triangles),
        np.array([mode for name, mode in modes.items() if name.startswith("identity")]),
        np.array([sum(share * modes[name] for name, share in _SMILE.items()), modes["jawOpen"]]),
        _LANDMARKS,
    )
