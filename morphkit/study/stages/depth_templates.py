"""Run one depth recogniser over the depth maps of a 3D dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from morphkit.faces.depth_maps import depth_file, read_depth
from morphkit.faces.render import Depth
from morphkit.files import read_json, sha256
from morphkit.study.embedding import Template, embed_cached
from morphkit.study.layout import measurements
from morphkit.study.measure import measure
from morphkit.study.params import load_params
from morphkit.study.scans import model_folder
from morphkit.study.store import read_sets


def _load(file: Path, _key: str) -> Depth:
    return read_depth(file)


def _embed(model: Any, views: Sequence[Path], recipe: object) -> Iterator[Template]:
    files = [depth_file(view) for view in views]
    return embed_cached(model, recipe, files, [sha256(file) for file in files], _load)


def run(dataset: str, name: str) -> None:
    params, folder = load_params(), model_folder(dataset, name)
    if weights := read_json(folder / "training.json").get("weights"):
        params.depth_recognizers[name]["weights"] = (folder / weights).as_posix()
    sets = read_sets(dataset, params.methods3d, ())
    measure(params, "depth_recognizers", name, dataset, sets, _embed, measurements(dataset, "templates", name))
