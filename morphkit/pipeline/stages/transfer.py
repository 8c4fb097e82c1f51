"""Test on one dataset a detector as each dataset in `detection.across` trained it."""

from morphkit.detection import PretrainedDetector, StoredDetector
from morphkit.errors import MorphkitError
from morphkit.files import staged_folder, write_json
from morphkit.study.components import load_study
from morphkit.study.layout import measurements


def run(dataset: str, name: str) -> None:
    study = load_study()
    sources = [source for source in study.params.detection.across if source != dataset]
    if sources and isinstance(study.detectors[name].model, PretrainedDetector | StoredDetector):
        sources = []  # no dataset trains it
    with staged_folder(measurements(dataset, "transfer", name)) as out:
        write_json(out / "sources.json", sources)
        for source in sources:
            from morphkit.pipeline.detectors.finished import score_across  # slow, and most studies have no sources

            try:
                if scores := score_across(study, source, dataset, name):
                    scores.write(out / source)
            except MorphkitError as error:
                raise MorphkitError(f"{dataset}: detector {name} of {source}: {error}") from None
