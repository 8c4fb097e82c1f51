"""One comparison, of two photo files."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from morphkit.errors import SampleError
from morphkit.faces.align import ALIGNMENTS
from morphkit.faces.detect import find_face
from morphkit.images import Image, decode_image, naming
from morphkit.recognition import Metric, Recognizer, load_recognizer
from morphkit.recognition.scores import higher_is_match, score_matrix, template_fault

_CROP_MARGIN = 0.5  # of the face's width


@dataclass(frozen=True)
class Comparison:
    score: float
    higher_is_match: bool
    metric: Metric


def crop_photo(path: Path | str, alignment: str) -> Image:
    with naming(path):
        image = decode_image(Path(path))
        box = find_face(image)
    # A tight photo would leave black in the crop, which recognisers take for part of the face.
    margin = round(_CROP_MARGIN * (box[2] - box[0]))
    if box[:2].min() < margin or (box[2:] + margin > image.shape[1::-1]).any():
        image, box = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REPLICATE), box + margin
    return ALIGNMENTS[alignment](image, box)


def compare_photos(a: Path | str, b: Path | str, recognizer: Recognizer | str = "dlib") -> Comparison:
    """Find the face in each photo, and compare the two."""
    system = load_recognizer(recognizer) if isinstance(recognizer, str) else recognizer
    templates = system.embed(np.stack([crop_photo(path, system.alignment) for path in (a, b)]))
    for path, template in zip((a, b), templates, strict=True):
        if fault := template_fault(np.asarray(template)):
            raise SampleError(f"{path}: {fault}")
    score = score_matrix(templates[:1], templates[1:], system.metric).item()
    return Comparison(score, higher_is_match(system.metric), system.metric)
