"""Run one FID extractor over every image of a dataset, in every medium."""

from morphkit.study.embedding import extract_features
from morphkit.study.layout import measurements
from morphkit.study.measure import measure
from morphkit.study.params import load_params
from morphkit.study.store import read_sets


def run(dataset: str, name: str) -> None:
    params = load_params()
    sets = read_sets(dataset, params.methods, params.media)
    measure(params, "extractors", name, dataset, sets, extract_features, measurements(dataset, "features", name))
