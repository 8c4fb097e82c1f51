"""Run one depth recogniser over the depth maps of a 3D dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from morphkit.faces.depth_maps import Depth, depth_file, read_depth
from morphkit.files import read_json
from morphkit.study.embedding import Template, embed_cached, keys_of
from morphkit.study.measure import measure
from morphkit.study.params import load_params
from morphkit.study.scans import model_folder


def _load(file: Path, _key: str) -> Depth:
    return read_depth(file)


def _embed(model: Any, views: Sequence[Path], recipe: object) -> Iterator[Template]:
    files = [depth_file(view) for view in views]
    return embed_cached(model, recipe, files, keys_of(files), _load)


def run(dataset: str, name: str) -> None:
    params, folder = load_params(), model_folder(dataset, name)
    if weights := read_json(folder / "training.json").get("weights"):
        params.depth_recognizers[name]["weights"] = (folder / weights).as_posix()
    measure(params, "depth_recognizers", name, dataset, _embed)
