"""Run one FID extractor over every image of a dataset, in every medium."""

from morphkit.study.embedding import extract_features
from morphkit.study.measure import measure
from morphkit.study.params import load_params


def run(dataset: str, name: str) -> None:
    measure(load_params(), "extractors", name, dataset, extract_features, "features")
