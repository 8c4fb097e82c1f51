"""Run one recogniser of photos over the colour views of a 3D dataset."""

from morphkit.study.embedding import embed_files
from morphkit.study.layout import measurements
from morphkit.study.measure import measure
from morphkit.study.params import load_params
from morphkit.study.store import read_sets


def run(dataset: str, name: str) -> None:
    params, out = load_params(), measurements(dataset, "templates", name)
    measure(params, "recognizers", name, dataset, read_sets(dataset, params.methods3d, ()), embed_files, out)
