"""One comparison, of two photo files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import SampleError
from morphkit.faces.align import crop_face
from morphkit.faces.detect import Finder, checked_finder, find_face
from morphkit.images import Image, decode_image, errors_about
from morphkit.recognition import Comparator, Recognizer, load_recognizer
from morphkit.recognition.scores import higher_is_match, score_matrix, template_fault


@dataclass(frozen=True)
class Comparison:
    score: float
    higher_is_match: bool
    metric: Comparator


def crop_photo(path: Path | str, alignment: str, finder: Finder = "dlib") -> Image:
    with errors_about(path):
        image = decode_image(Path(path))
        return crop_face(image, find_face(image, finder), alignment, extend=True)


def embed_photos(recognizer: Recognizer, paths: Sequence[Path | str], crops: Sequence[Image]) -> NDArray[np.float32]:
    """The templates of a few photos' crops. A failure to acquire is refused, with the photo's name."""
    templates = np.asarray(recognizer.embed(np.stack(crops)))
    for path, template in zip(paths, templates, strict=True):
        if fault := template_fault(template):
            raise SampleError(f"{path}: {fault}")
    return templates


def compare_photos(
    a: Path | str, b: Path | str, recognizer: Recognizer | str = "dlib", landmarks: Finder = "dlib"
) -> Comparison:
    """Find the face in each photo, and compare the two. `landmarks` names the finder."""
    landmarks = checked_finder(landmarks)
    system = load_recognizer(recognizer) if isinstance(recognizer, str) else recognizer
    templates = embed_photos(system, [a, b], [crop_photo(path, system.alignment, landmarks) for path in (a, b)])
    score = score_matrix(templates[:1], templates[1:], system.metric).item()
    return Comparison(score, higher_is_match(system.metric), system.metric)
