"""Run one recogniser over every image of a dataset, in every medium; of a 3D dataset, over its colour views."""

from functools import partial

from morphkit.pipeline.measure import measure, write_no_templates
from morphkit.study.components import load_study
from morphkit.study.embedding import embed_files
from morphkit.study.image_sets import files_of, read_sets


def run(dataset: str, name: str) -> None:
    recognizer = load_study().sections["recognizers"][name]
    if not files_of(read_sets(recognizer.study, dataset)):
        write_no_templates(dataset, name, "has no colour to score")
    elif recognizer.gives_templates:
        measure(recognizer, dataset, partial(embed_files, finder=recognizer.study.finder), recognizer.model.metric)
    else:
        from morphkit.pipeline.closed_systems import score_dataset

        score_dataset(recognizer, dataset)
