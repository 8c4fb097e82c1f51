"""The names by which a print run refers to a study's images."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from morphkit.errors import MorphkitError, suggestion
from morphkit.images import PHOTO_SUFFIXES
from morphkit.study.image_sets import INDEX, IndexEntry, read_index
from morphkit.study.layout import BONA_FIDE, DIGITAL, PARAMS, medium_folder
from morphkit.study.params import load_params

IMAGES = medium_folder("any").parents[1]


def names_of(dataset: str, entry: IndexEntry) -> tuple[str, ...]:
    """What an image's scan may be called: by its file or by its own name, with or without its set and dataset."""
    file, own = PurePosixPath(entry.file), PurePosixPath(entry.name)
    stems = [file.stem, str(own.with_suffix("")) if own.suffix.lower() in PHOTO_SUFFIXES else entry.name]
    return tuple(prefix + stem for prefix in (f"{dataset}/{file.parent}/", f"{file.parent}/", "") for stem in stems)


def _chosen(what: str, names: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    for name in names:
        if name not in known:
            raise MorphkitError(f"the study has no {what} '{name}'; {suggestion(name, known)}")
    return names or known


def study_photos(
    study: Path, datasets: Sequence[str] = (), methods: Sequence[str] = (), medium: str = DIGITAL
) -> dict[str, Path]:
    """The bona fides and the morphs of the study in a folder, in one medium, each once, by name."""
    params, photos = load_params(study / PARAMS), dict[str, Path]()
    for dataset in _chosen("dataset", datasets, list(params.datasets)):
        folder = study / medium_folder(dataset, *_chosen("medium", [medium], [DIGITAL, *params.media]))
        for image_set in (BONA_FIDE, *_chosen("method", methods, list(params.methods))):
            if not (folder / image_set / INDEX).is_file():
                raise MorphkitError(f"{folder / image_set} is not there yet; run `dvc repro` before printing")
            for entry in read_index(folder / image_set):
                if entry.file:
                    photos.setdefault(names_of(dataset, entry)[0], folder / entry.file)
    return photos
