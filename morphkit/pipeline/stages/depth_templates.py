"""Run one depth recogniser over the depth maps of a 3D dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from morphkit.faces3d.depth_maps import Depth, depth_file, read_depth
from morphkit.files import read_json
from morphkit.pipeline.measure import measure, write_no_templates
from morphkit.recognition.depth import DepthRecognizer
from morphkit.study.components import load_study
from morphkit.study.embedding import Output, embed_cached, keys_of
from morphkit.study.layout import model_folder


def _load(file: Path, _key: str) -> Depth:
    return read_depth(file)


def _embed(model: DepthRecognizer, views: Sequence[Path], recipe: object) -> Iterator[Output]:
    files = [depth_file(view) for view in views]
    return embed_cached(model, recipe, files, keys_of(files), _load)


def run(dataset: str, name: str) -> None:
    study, folder = load_study(), model_folder(dataset, name)
    section, recognizer = study.depth_recognizers, study.depth_recognizers[name]
    if "depth" not in study.datasets3d[dataset].model.scored_on:
        write_no_templates(dataset, name, "is scored only on colour")
        return
    if weights := read_json(folder / "training.json").get("weights"):
        recognizer = section.resolve(name, {**recognizer.settings, "weights": (folder / weights).as_posix()})
    measure(recognizer, dataset, _embed, recognizer.model.metric)
