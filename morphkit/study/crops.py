"""Faces and their crops, found in each image file's own pixels and cached under the file's SHA-256."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from morphkit.cache import Cache
from morphkit.errors import SampleError
from morphkit.faces.align import crop_face
from morphkit.faces.detect import Face, Finder, Points, find_face, find_landmarks
from morphkit.files import sha256, write_bytes
from morphkit.fingerprint import code_digest
from morphkit.images import Image, decode_image, png_bytes
from morphkit.origin import Origin
from morphkit.study.components import Study
from morphkit.study.progress import in_workers


class Faces:
    """The faces found so far. Each image is searched once, however many recognisers and detectors look at it."""

    def __init__(self, finder: Finder) -> None:
        self.finder = finder
        self.cache = Cache.named("boxes", finder, code_digest("morphkit.faces.detect"))

    def box(self, image: Image, key: str) -> Face:
        return Face.from_array(self.cache.fetch(key, lambda: find_face(image, self.finder, alone=False).to_array()))

    def landmarks(self, image: Image, key: str) -> Points:
        return self.cache.fetch(f"{key} landmarks", lambda: find_landmarks(image, self.box(image, key)))


class Crops:
    def __init__(self, alignment: str, finder: Finder) -> None:
        self.alignment, self.faces = alignment, Faces(finder)
        self.cache = Cache.named("crops", alignment, finder, code_digest("morphkit.faces.align"))

    def load(self, source: Path | Image, key: str) -> Image:
        def compute() -> Image:
            image = decode_image(source) if isinstance(source, Path) else source
            face = self.faces.box(image, key)
            if self.alignment == "arcface":  # it needs all 68 landmarks, as detectors will
                face = replace(face, landmarks=self.faces.landmarks(image, key))
            return crop_face(image, face, self.alignment)

        return self.cache.fetch(key, compute)

    def keep(self, job: tuple[Path | Image, str]) -> None:
        """Put the crop, or the reason why there is none, in the cache."""
        with suppress(SampleError):
            self.load(*job)

    def prepare(self, files: Sequence[Path], keys: Sequence[str]) -> None:
        missing = [job for job in zip(files, keys, strict=True) if job[1] not in self.cache]
        in_workers(self.keep, missing, "Finding faces")


class ImageWriter:
    """Writes a study's PNGs, and crops them for its recognisers while the pixels are at hand: that spares decoding."""

    def __init__(self, study: Study) -> None:
        alignments = {recognizer.model.alignment for recognizer in study.template_recognizers.values()}
        self.crops = [Crops(alignment, study.finder) for alignment in sorted(alignments)]

    def __call__(self, path: Path, image: Image, origin: Origin) -> None:
        write_bytes(path, data := png_bytes(image, origin))
        key = sha256(data)
        for crops in self.crops:
            crops.keep((image, key))
