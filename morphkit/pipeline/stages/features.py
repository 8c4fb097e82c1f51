"""Run one FID extractor over every image of a dataset, in every medium."""

from morphkit.pipeline.measure import measure
from morphkit.study.components import load_study
from morphkit.study.embedding import extract_features


def run(dataset: str, name: str) -> None:
    measure(load_study().extractors[name], dataset, extract_features, None)
