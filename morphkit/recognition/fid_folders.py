"""FID and KID between two folders of images."""

from pathlib import Path
from typing import Any

import numpy as np

from morphkit.errors import MorphkitError
from morphkit.files import list_files, sha256
from morphkit.images import is_photo, read_image
from morphkit.metrics.fidelity import frechet_distance, kernel_distance
from morphkit.parallel import batched
from morphkit.recognition.extractors import KINDS, Extractor
from morphkit.settings import build
from morphkit.traits import HasWeights

_BATCH = 128


def fid_of_folders(a: Path, b: Path, extractor: str = "pytorch_fid", **options: Any) -> dict[str, Any]:
    """The distances, with the extractor, both counts and the files that are not images."""
    model: Extractor = build(KINDS, extractor, options)
    files = [list_files(folder) for folder in (a, b)]
    images = [[file for file in found if is_photo(file)] for found in files]
    for folder, found in zip((a, b), images, strict=True):
        if len(found) < 2:
            raise MorphkitError(f"{folder}: needs at least two images, not {len(found)}")
    weights = {path.name: sha256(path) for path in model.weight_files()} if isinstance(model, HasWeights) else {}

    def embed(batch: list[Path]) -> np.ndarray:
        return model.embed(np.stack([model.prepare(read_image(file)) for file in batch]))

    features = [np.concatenate([embed(batch) for batch in batched(found, _BATCH)]) for found in images]
    return {
        "fid": frechet_distance(*features),
        "kid": kernel_distance(*features),
        "extractor": extractor,
        "weights": weights,
        "images": [len(found) for found in images],
        "not_images": [str(file) for found in files for file in found if not is_photo(file)],
    }
